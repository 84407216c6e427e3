package io.annals.engine.amend.read;

import java.util.HashMap;
import java.util.Map;

/** Counts over an amendment's keys, each under a name of any type. A key that is decided again is first taken off. For one thread. */
public final class Sums {
    private final Map<Object, Long> sums = new HashMap<>();

    public void add(Object name, long amount) {
        sums.merge(name, amount, (earlier, more) -> earlier + more == 0 ? null : (Long) (earlier + more));
    }

    /** Adds the others, or with a sign of -1 takes them off. */
    public void addAll(Sums others, int sign) {
        others.sums.forEach((name, amount) -> add(name, sign * amount));
    }

    public long of(Object name) {
        return sums.getOrDefault(name, 0L);
    }

    /** Returns those whose names are of this type. */
    public <N> Map<N, Long> all(Class<N> type) {
        Map<N, Long> found = new HashMap<>();
        sums.forEach((name, amount) -> {
            if (type.isInstance(name)) {
                found.put(type.cast(name), amount);
            }
        });
        return found;
    }
}
