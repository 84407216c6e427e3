package io.annals.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Deals the faults in rounds. Every kind comes once before any comes again, and the seed decides the rest. */
final class Deck {
    private final Set<Fault> kinds;
    private final Random random;
    private final List<Fault> left = new ArrayList<>();

    Deck(Set<Fault> kinds, Random random) {
        this.kinds = kinds;
        this.random = random;
    }

    /** At most one for each part, in the order in which they strike. */
    List<Fault> nextRound() {
        if (left.isEmpty()) {
            kinds.stream().sorted().forEach(left::add);
            Collections.shuffle(left, random);
        }
        Map<Fault.Part, Fault> round = new EnumMap<>(Fault.Part.class);
        left.forEach(fault -> round.putIfAbsent(fault.part(), fault));
        left.removeAll(round.values());
        return List.copyOf(round.values());
    }
}
