package io.annals.setup.recover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.annals.config.HistoryConfig;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.LoadedRecords;
import io.annals.deployment.ResumeCheck;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.recovery.Checkpoint;
import io.annals.deployment.recovery.HistoryEntries;
import io.annals.deployment.recovery.RecoveryTable;
import io.annals.deployment.source.Following;
import io.annals.deployment.source.SourceNotes;
import io.annals.deployment.source.SourcePoint;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import io.annals.postgres.StoredHistory;
import io.annals.source.capture.CaptureRecovery;
import io.annals.target.LastRecord;
import io.annals.target.Loaded;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What Kafka has lost of one history that has a table, and where the history can go on. Finding that out changes nothing. */
final class Damage {
    private final Services services;
    private final Topics topics;
    private final HistoryConfig history;
    private final String topicId;
    private final Loaded loaded;
    private final int tableRenames;
    private final @Nullable Checkpoint checkpoint;
    private final HistoryEntries entries;
    private final boolean topicContinuesTable;
    private final @Nullable String loss;

    Damage(Services services, HistoryConfig configured, StoredHistory table) throws SQLException {
        this.services = services;
        topics = services.cluster().topics();
        topicId = table.topicId();
        tableRenames = table.renames();
        loaded = table.loaded();
        Optional<RecoveryTable.Saved> saved = new RecoveryTable(table.connection(), table.table())
                .read()
                .filter(row -> row.topicId().equals(topicId));
        checkpoint = saved.map(RecoveryTable.Saved::checkpoint)
                .filter(point -> point.isLoadedIn(loaded.next()))
                .orElse(null);
        HistoryConfig stored = Following.read(services, configured).asStored();
        boolean hasReport =
                SourceNotes.of(services).report(configured.namedTopic()).isPresent();
        history = hasReport || checkpoint == null || checkpoint.source() == null
                ? stored
                : stored.reading(checkpoint.source().report().topic());
        Topic output = topics.find(history.output().topic())
                .filter(topic -> topic.id().equals(topicId))
                .orElse(null);
        topicContinuesTable = output != null && LoadedRecords.hasAll(services.cluster(), output, loaded);
        HistoryEntries inKafka = HistoryEntries.of(services.control().log(), history.id(), topicId);
        entries = saved.map(row -> topicContinuesTable
                        ? inKafka.over(row.entries())
                        : row.entries().over(inKafka))
                .orElse(inKafka);
        loss = output == null
                ? "Kafka does not have the topic that its table was loaded from"
                : !topicContinuesTable ? "its topic is older than its table" : stateLoss(output);
    }

    private @Nullable String stateLoss(Topic output) {
        HistoryNames names = services.names(history);
        StoredProgress stored = StoredProgress.read(services.cluster(), names);
        if (ResumeCheck.hasLostState(services.cluster(), names, stored, output, topics.ends(output))) {
            return "its state is gone";
        }
        Topic input = sameInput().orElse(null);
        Map<Integer, Long> read = input == null
                ? Map.of()
                : input.all().stream()
                        .collect(toMap(TopicPartition::partition, each -> stored.readUpTo(input, each.partition())));
        return input != null
                        && checkpoint != null
                        && !stored.progress().isEmpty()
                        && (isShorter(input)
                                || services.cluster()
                                        .reader()
                                        .hasRecords(
                                                input, withinTopic(input, read), withinTopic(input, checkpoint.read())))
                ? "its state is older than its table"
                : null;
    }

    HistoryConfig history() {
        return history;
    }

    /** That of the history topic from which the table was loaded. */
    String topicId() {
        return topicId;
    }

    /** Whether the table has all that another has loaded from this topic. */
    boolean tableHas(String otherTopicId, Loaded other) {
        return otherTopicId.equals(topicId)
                && other.amendment() <= loaded.amendment()
                && other.next().entrySet().stream()
                        .allMatch(next -> next.getValue() <= loaded.next().getOrDefault(next.getKey(), 0L));
    }

    /** Why the history must be made again from its table; empty if it need not. */
    Optional<String> loss() {
        return Optional.ofNullable(loss);
    }

    /** Whether the history topic is whole, and so may have versions that the table lacks. */
    boolean topicContinuesTable() {
        return topicContinuesTable;
    }

    Optional<Checkpoint> checkpoint() {
        return Optional.ofNullable(checkpoint);
    }

    @Nullable
    SourcePoint sourcePoint() {
        return checkpoint == null ? null : checkpoint.source();
    }

    HistoryEntries entries() {
        return entries;
    }

    /** Returns why changes may be lost, unless it is certain that the source's log or the change topic has each one that the table lacks. */
    Optional<String> gap(@Nullable CaptureRecovery capture) {
        boolean captured = capture != null && history.input().source().captured();
        if (checkpoint == null) {
            return Optional.of(
                    "nothing says how far its table is complete, as for a table that an earlier Annals wrote last");
        } else if (tableRenames != entries.renames()) {
            return Optional.of("its columns were being renamed when Kafka was lost, so check their names too");
        } else if (capture != null && captured && !capture.continuesTopics()) {
            return capture.reachesBack(checkpoint.source())
                    ? Optional.empty()
                    : Optional.of("capture cannot go back in the source's log to where the table ends");
        }
        // Capture sends again what an older copy of its topic lacks. Another connector may not.
        return sameInput()
                        .filter(input ->
                                (captured || !isShorter(input)) && !hasExpired(input) && !hasOtherRecords(input))
                        .isPresent()
                ? Optional.empty()
                : Optional.of(history.input().topic() + " does not have the changes from where the table ends");
    }

    /** The change topic, if it is the one that the checkpoint was taken of. */
    Optional<Topic> sameInput() {
        return topics.find(history.input().topic())
                .filter(input -> checkpoint != null && input.id().equals(checkpoint.inputTopicId()));
    }

    private boolean isShorter(Topic input) {
        Map<Integer, Long> ends = topics.ends(input);
        return requireNonNull(checkpoint).read().entrySet().stream()
                .anyMatch(next -> next.getValue() > ends.getOrDefault(next.getKey(), 0L));
    }

    private boolean hasExpired(Topic input) {
        Map<Integer, Long> read = requireNonNull(checkpoint).read();
        return topics.starts(input).entrySet().stream()
                .anyMatch(start -> start.getValue() > read.getOrDefault(start.getKey(), 0L));
    }

    /** A topic that was put back from a backup and has grown again has later records at the checkpoint's offsets. */
    private boolean hasOtherRecords(Topic input) {
        Checkpoint point = requireNonNull(checkpoint);
        Map<Integer, Long> from = new HashMap<>(point.read());
        from.replaceAll((partition, next) -> LastRecord.checkedFrom(next));
        return !services.cluster()
                .reader()
                .read(
                        input,
                        withinTopic(input, from),
                        withinTopic(input, point.read()),
                        record -> record.timestamp() <= point.at().toEpochMilli());
    }

    private Map<Integer, Long> withinTopic(Topic input, Map<Integer, Long> offsets) {
        Map<Integer, Long> ends = topics.ends(input);
        Map<Integer, Long> within = topics.starts(input);
        within.replaceAll((partition, start) ->
                Math.max(start, Math.min(offsets.getOrDefault(partition, 0L), ends.getOrDefault(partition, 0L))));
        return within;
    }

    /** Returns the offsets before which the table has every change of the topic. */
    Map<Integer, Long> resumeOffsets(Topic input) {
        boolean isKnown = checkpoint != null && input.id().equals(checkpoint.inputTopicId()) && !hasOtherRecords(input);
        return withinTopic(input, isKnown ? requireNonNull(checkpoint).read() : Map.of());
    }
}
