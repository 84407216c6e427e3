package io.annals.topology;

import io.annals.config.HistoryConfig;
import io.annals.control.Control;
import io.annals.history.Counts;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.report.Problem;
import io.annals.state.Binding;
import io.annals.state.Progress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * Where a history starts or resumes, once it is sure that nothing was lost or moved while it was away.
 *
 * @param offsets the next offset to read in each partition
 */
public record Start(Topic input, Topic output, Map<Integer, Long> offsets, Counts counts, InputGuard guard) {
    /** Checks the topics against the stored progress and creates ours. Empty while a new history has no input topic. */
    public static Optional<Start> check(Cluster cluster, HistoryNames names, int maxBytes) {
        return survey(cluster, names, names.history().allowPartial()).map(found -> {
            HistoryConfig history = names.history();
            Topic input = found.input();
            found.stored().verifySorted(history);
            found.stored().bindings().values().forEach(binding -> InputGuard.verify(history, binding, input));
            Topic output = createTopics(cluster, names, input, maxBytes);
            return new Start(
                    input,
                    output,
                    found.offsets(),
                    found.stored().counts(),
                    new InputGuard(cluster, history, input, found.stored().binding(history, input, output.id())));
        });
    }

    /** Returns the output topic. */
    public static Topic createTopics(Cluster cluster, HistoryNames names, Topic input, int maxBytes) {
        return cluster.ensure(Stream.concat(
                                names.topics(input.partitions(), maxBytes).stream(),
                                Stream.of(Control.topic(names.deployment())))
                        .toList())
                .get(0);
    }

    /** What is stored, and the next offset to read in each partition. */
    public record Survey(Topic input, StoredProgress stored, Map<Integer, Long> offsets) {}

    /** Checks all that an amendment cannot mend, and writes nothing. */
    public static Optional<Survey> survey(Cluster cluster, HistoryNames names, boolean allowPartial) {
        HistoryConfig history = names.history();
        Optional<Topic> output = cluster.find(history.outputTopic());
        // Looked at before the progress is, so that another copy's first commit cannot come in between.
        Map<Integer, Long> written = output.map(cluster::ends).orElse(Map.of());
        StoredProgress stored = StoredProgress.read(cluster, names);
        Optional<Topic> found = cluster.find(history.topic());
        for (Binding binding : stored.bindings().values()) {
            InputGuard.verifyIdentity(history, binding, found.orElse(null));
            OutputGuard.verify(history, binding.outputTopicId(), output);
            OutputGuard.verifyForm(history, binding.outputForm());
        }
        if (found.isEmpty()) {
            return Optional.empty();
        }
        boolean hasState = !stored.progress().isEmpty()
                && cluster.find(names.keysChangelog()).isPresent();
        if (!hasState
                && output.isPresent()
                && cluster.hasRecords(output.get(), cluster.starts(output.get()), written)) {
            throw Problem.stop(history.name() + ": " + history.outputTopic()
                    + " has records, but the state that goes with them is gone (" + names.changelog("*")
                    + "). Give the history another name or output_topic");
        }
        return Optional.of(new Survey(found.get(), stored, offsets(cluster, names, found.get(), stored, allowPartial)));
    }

    private static Map<Integer, Long> offsets(
            Cluster cluster, HistoryNames names, Topic input, StoredProgress stored, boolean allowPartial) {
        HistoryConfig history = names.history();
        Map<Integer, Long> fresh = stored.progress().size() < input.partitions()
                ? FirstOffsets.of(cluster, history, input, stored.progress().keySet(), allowPartial)
                : Map.of();
        Map<Integer, Long> starts = cluster.starts(input);
        Map<Integer, OffsetAndMetadata> committed = cluster.committed(names.applicationId(), input);
        Map<Integer, Long> ends = cluster.ends(input);
        Map<Integer, Long> offsets = new TreeMap<>();
        starts.forEach((partition, first) -> {
            Progress progress = stored.progress().get(partition);

            long next = progress == null ? fresh.getOrDefault(partition, first) : progress.nextOffset();
            // Only Streams commits with metadata. Its offset is also past any markers after the last record.
            OffsetAndMetadata group = committed.get(partition);
            if (progress != null
                    && !progress.halted()
                    && group != null
                    && !group.metadata().isEmpty()) {
                next = Math.max(next, group.offset());
            }
            if (next < first) {
                throw Problem.stop(history.name() + ": input was lost to retention: offsets " + next + " to "
                        + (first - 1) + " of " + input.name() + " partition " + partition
                        + " expired before they were read." + InputGuard.START_ANOTHER + ", with allow_partial: true");
            }
            if (next > ends.getOrDefault(partition, 0L)) {
                throw Problem.stop(history.name() + ": " + input.name() + " partition " + partition
                        + " ends before offset " + next + ", which this history has reached, so Kafka has lost records."
                        + InputGuard.START_ANOTHER);
            }
            offsets.put(partition, next);
        });
        return offsets;
    }

    /** Points the consumer group here. It cannot while the group has members, such as a killed copy's. */
    public boolean positionGroup(Cluster cluster, HistoryNames names) {
        Map<Integer, Long> wrong = new HashMap<>(offsets);
        cluster.committed(names.applicationId(), input)
                .forEach((partition, offset) -> wrong.remove(partition, offset.offset()));
        return wrong.isEmpty()
                || cluster.setCommitted(names.applicationId(), input, wrong)
                || isMovingOn(cluster, names);
    }

    /** Another copy is at work, and its commits are why the offsets differ. */
    private boolean isMovingOn(Cluster cluster, HistoryNames names) {
        Map<Integer, OffsetAndMetadata> committed = cluster.committed(names.applicationId(), input);
        return !StoredProgress.read(cluster, names).hasHalted()
                && offsets.entrySet().stream().allMatch(start -> {
                    OffsetAndMetadata group = committed.get(start.getKey());
                    return group != null
                            && (group.offset() == start.getValue()
                                    || !group.metadata().isEmpty());
                });
    }
}
