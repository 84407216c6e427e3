package io.annals.history;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;

/** Puts a key's events from several partitions, and the table's truncates, in the source's order. */
public final class EventOrder {
    private EventOrder() {}

    /** The truncates of all partitions, given each partition's in order. */
    public static List<Event.Truncate> ofTruncates(List<Event.Truncate> truncates) {
        boolean onePartition = truncates.stream()
                        .map(truncate -> truncate.origin().partition())
                        .distinct()
                        .count()
                < 2;
        return onePartition
                ? truncates
                : truncates.stream()
                        .sorted(Comparator.comparing(Event.Truncate::moment))
                        .toList();
    }

    /** Each partition's events must be together and in order. Those of no partition count as one's. */
    public static List<Event.Located> merge(List<? extends Event.Located> events, List<Event.Truncate> truncates) {
        return merge(List.of(), events, truncates);
    }

    /** The same, with changes that the topic no longer has, which keep their order. */
    static List<Event.Located> merge(
            List<Event.Change> expired, List<? extends Event.Located> events, List<Event.Truncate> truncates) {
        // Truncates win ties, as they do over a change that arrives after them.
        List<Deque<Event.Located>> queues =
                new ArrayList<>(List.of(new ArrayDeque<>(truncates), new ArrayDeque<>(expired)));
        for (int i = 0; i < events.size(); i++) {
            if (i == 0
                    || !Objects.equals(
                            events.get(i).origin().partition(),
                            events.get(i - 1).origin().partition())) {
                queues.add(new ArrayDeque<>());
            }
            queues.get(queues.size() - 1).add(events.get(i));
        }
        int count = expired.size() + events.size() + truncates.size();
        List<Event.Located> merged = new ArrayList<>(count);
        while (merged.size() < count) {
            Deque<Event.Located> first = queues.stream()
                    .filter(queue -> !queue.isEmpty())
                    .reduce((best, other) -> precedes(other.getFirst(), best.getFirst()) ? other : best)
                    .orElseThrow();
            Event.Located taken = first.removeFirst();
            merged.add(taken);
            // A delete's null record has only Kafka's time.
            if (taken.deletes() && first.peekFirst() instanceof Event.NullRecord) {
                merged.add(first.removeFirst());
            }
        }
        return merged;
    }

    private static boolean precedes(Event.Located one, Event.Located other) {
        return one.origin().sharesPartitionWith(other.origin())
                ? requireNonNull(one.origin().offset())
                        < requireNonNull(other.origin().offset())
                : one.moment().isBefore(other.moment());
    }
}
