package io.annals.benchmarks.faults;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Deals the faults in rounds. Those that have not come in this pass go first, and the seed decides the rest. */
final class Deck {
    private final List<Fault> kinds;
    private final Deque<Fault> opening;
    private final Function<Fault, Set<Fault.Part>> parts;
    private final Random random;
    private final List<Fault> left = new ArrayList<>();
    private int passes;

    /** @param opening one of these leads each of the first rounds, and they come at no other time */
    Deck(Set<Fault> kinds, List<Fault> opening, Function<Fault, Set<Fault.Part>> parts, Random random) {
        this.parts = parts;
        this.kinds =
                kinds.stream().sorted().filter(kind -> !opening.contains(kind)).toList();
        this.opening = new ArrayDeque<>(opening);
        this.random = random;
    }

    /** Whether every kind has come. */
    boolean hasDealtAll() {
        return opening.isEmpty() && (passes > 1 || (passes == 1 && left.isEmpty()));
    }

    /** Returns faults that need different parts, from the end of the flow to its start, so that each finds changes under way. */
    List<Fault> nextRound() {
        if (left.isEmpty()) {
            left.addAll(shuffled());
            passes++;
        }
        List<Fault> round = new ArrayList<>();
        Set<Fault.Part> taken = EnumSet.noneOf(Fault.Part.class);
        // Others fill the parts that are still free, but none that would keep several busy.
        Stream<Fault> more =
                shuffled().stream().filter(fault -> parts.apply(fault).size() == 1);
        Stream.of(Stream.ofNullable(opening.poll()), left.stream(), more)
                .flatMap(Function.identity())
                .forEach(fault -> {
                    if (Collections.disjoint(taken, parts.apply(fault))) {
                        taken.addAll(parts.apply(fault));
                        round.add(fault);
                    }
                });
        left.removeAll(round);
        return round.stream().sorted().toList();
    }

    private List<Fault> shuffled() {
        List<Fault> all = new ArrayList<>(kinds);
        Collections.shuffle(all, random);
        return all;
    }
}
