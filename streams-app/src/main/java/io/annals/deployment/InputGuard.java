package io.annals.deployment;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import io.annals.state.Binding;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stops a history whose keys would no longer find their state: the change topic is another, it has grown, or its keys
 * have other bytes. A history's tasks share one.
 */
public final class InputGuard {
    private static final String START_ANOTHER =
            " This history keeps what it has. To go on, start another under a new name, after a new snapshot";

    private final Cluster cluster;
    private final HistoryConfig history;
    private final Topic input;
    /** The ends that the topic had before it last passed a check. */
    private final Map<Integer, Long> unmovedUntil = new ConcurrentHashMap<>();

    private Binding binding;

    InputGuard(Cluster cluster, HistoryConfig history, Topic input, Binding binding) {
        this.cluster = cluster;
        this.history = history;
        this.input = input;
        this.binding = binding;
    }

    public synchronized Binding binding() {
        return binding;
    }

    /** Checks the topic's id and partition count now. */
    public void verifyTopic() {
        Topics topics = cluster.topics();
        Map<Integer, Long> ends = topics.find(input.name()).map(topics::ends).orElse(Map.of());
        verify(history, binding(), topics.find(input.name()).orElse(null));
        ends.forEach((partition, end) -> unmovedUntil.merge(partition, end, Math::max));
    }

    /** Throws if a record's key may have moved. One check of the topic answers for all records that it had then. */
    public void verifyUnmoved(int partition, long offset) {
        if (offset >= unmovedUntil.getOrDefault(partition, 0L)) {
            verifyTopic();
        }
    }

    static void verify(HistoryConfig history, Binding binding, @Nullable Topic input) {
        verifyIdentity(history, binding, input);
        if (input != null && input.partitions() != binding.partitions()) {
            throw Problem.stop(history.name() + ": " + input.name() + " has grown from " + binding.partitions() + " to "
                    + input.partitions() + " partitions, so keys have moved away from their state." + carryOn(history));
        }
    }

    private static String carryOn(HistoryConfig history) {
        return " To carry on: annals replay " + history.name() + " --from latest --execute";
    }

    static String acceptGap(HistoryConfig history) {
        return " To carry on, and have the gap recorded: annals replay " + history.name() + " --accept-gap --execute";
    }

    static void verifyIdentity(HistoryConfig history, Binding binding, @Nullable Topic input) {
        if (input == null) {
            throw Problem.stop(history.name() + ": the topic " + history.input().topic()
                    + " does not exist, but this history has been reading one. If topic was changed in the config, change it back. Else have the connector make it again."
                    + acceptGap(history));
        }
        if (!input.id().equals(binding.inputTopicId())) {
            throw Problem.stop(history.name() + ": " + input.name()
                    + " is not the topic that this history has been reading: it was deleted and made again, or topic was changed in the config. Changes may be lost."
                    + acceptGap(history));
        }
    }

    public synchronized void verifyKeyColumns(List<String> columns) {
        verifyKeyColumns(history, binding.keyColumns(), columns);
        if (binding.keyColumns().isEmpty()) {
            binding = binding.withKey(columns, binding.keyForm());
        }
    }

    /** The key's columns can never change once they are known. */
    public static void verifyKeyColumns(HistoryConfig history, List<String> known, List<String> columns) {
        if (!known.isEmpty() && !known.equals(columns)) {
            throw Problem.stop(history.name() + ": the key is now " + columns + ", but this history is keyed by "
                    + known + ". If unique_key was changed, change it back." + START_ANOTHER
                    + history.place("unique_key"));
        }
    }

    /** Kafka picks a key's partition by a hash of its bytes, so with another key schema it picks another. */
    public synchronized void verifyKeyForm(int form) {
        if (binding.keyForm() == null) {
            binding = binding.withKey(binding.keyColumns(), form);
        } else if (binding.keyForm() != form && binding.partitions() > 1) {
            throw Problem.stop(history.name() + ": the schema of the keys in " + input.name()
                    + " has changed, as it does when a key column's type or the key converter does, so keys have moved to other partitions."
                    + carryOn(history));
        }
    }

    /** Whether there are, or were, records between the two offsets. */
    public boolean hasRecords(int partition, long from, long until) {
        return cluster.topics().starts(input).getOrDefault(partition, 0L) > from
                || cluster.reader().hasRecords(input, Map.of(partition, from), Map.of(partition, until));
    }
}
