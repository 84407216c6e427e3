package io.annals.status;

import static java.util.stream.Collectors.toSet;

import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Says whether committed records lie between offsets. An idle history asks the same again and again, so it remembers. */
final class Backlog {
    private record Span(long from, long until) {}

    private final Cluster cluster;
    private final Map<Integer, Span> empty = new HashMap<>();

    Backlog(Cluster cluster) {
        this.cluster = cluster;
    }

    /** The partitions that have some, or have lost them, or have a transaction there that is still open. */
    Set<Integer> partitions(Topic topic, Map<Integer, Long> from, Map<Integer, Long> until) {
        Map<Integer, Span> spans = new HashMap<>();
        until.forEach((partition, end) -> spans.put(partition, new Span(from.getOrDefault(partition, 0L), end)));
        spans.entrySet()
                .removeIf(span -> span.getValue().from == span.getValue().until
                        || span.getValue().equals(empty.get(span.getKey())));
        if (!spans.isEmpty()) {
            Map<Integer, Long> starts = cluster.starts(topic);
            Map<Integer, Long> stable = cluster.stableEnds(topic);
            spans.forEach((partition, span) -> {
                if (span.from >= starts.getOrDefault(partition, 0L)
                        && Math.max(span.from, span.until) <= stable.getOrDefault(partition, 0L)
                        && !cluster.hasRecords(topic, Map.of(partition, span.from), Map.of(partition, span.until))) {
                    empty.put(partition, span);
                }
            });
        }
        return spans.keySet().stream()
                .filter(partition -> !Objects.equals(spans.get(partition), empty.get(partition)))
                .collect(toSet());
    }
}
