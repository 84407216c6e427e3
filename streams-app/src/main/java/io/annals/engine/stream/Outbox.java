package io.annals.engine.stream;

import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.deployment.DeadLetter;
import io.annals.history.model.Key;
import io.annals.history.model.Result;
import io.annals.history.model.Write;
import io.annals.input.debezium.ChangeRecord;
import io.annals.schema.table.Action;
import io.annals.schema.table.TableFormat;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistoryHeaders;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Sends one task's versions and dead letters. */
final class Outbox {
    static final String VERSIONS = "versions";
    static final String DEAD_LETTERS = "dead-letters";

    private static final Header ECHO = HistoryHeaders.header(HistoryHeaders.ACTION, HistoryHeaders.ECHO);

    private final ProcessorContext<Outgoing, byte[]> context;
    private final HistoryConfig history;
    private final int maxRecordBytes;
    private final TableFormat format;
    private final HistoryEncoder encoder;
    private final Header topicId;
    private final Instant prunedBefore;

    Outbox(ProcessorContext<Outgoing, byte[]> context, HistoryTopology shared) {
        this.context = context;
        history = shared.history();
        maxRecordBytes = history.input().maxRecordBytes();
        encoder = shared.newEncoder();
        topicId = HistoryHeaders.header(
                HistoryHeaders.TOPIC_ID, shared.start().output().id());
        format = history.output().newTableFormat();
        prunedBefore = history.byValidTime() ? shared.start().pruned().before() : Instant.MIN;
    }

    /** Encodes the records of one change, without sending them. */
    List<Record<Outgoing, byte[]>> prepare(List<Write> writes) {
        List<Record<Outgoing, byte[]>> records = new ArrayList<>(writes.size());
        for (Write write : writes) {
            // A late change must not bring back what has been pruned.
            Action action = write.version().endedBefore(prunedBefore) ? Action.WITHDRAW : write.action();

            records.add(record(
                    encoder.key(write.version().id()),
                    action == Action.WITHDRAW ? null : encoder.value(format.row(write.version())),
                    HistoryHeaders.of(topicId, HistoryHeaders.header(action), records.size() == writes.size() - 1)));
        }
        return records;
    }

    /**
     * Sends a change's records. If a version was opened in another partition, its record is repeated there. Otherwise a
     * reader that comes to that partition last would see it open again.
     */
    void send(List<Record<Outgoing, byte[]>> change, Result result) {
        for (int i = 0; i < change.size(); i++) {
            Record<Outgoing, byte[]> record = change.get(i);
            context.forward(record, VERSIONS);
            for (int home : homes(result.writes().get(i), result)) {
                if (home != record.key().partition()) {
                    context.forward(
                            record.withKey(new Outgoing(home, record.key().key()))
                                    .withHeaders(HistoryHeaders.of(topicId, ECHO, true)),
                            VERSIONS);
                }
            }
        }
    }

    /**
     * The partitions that have earlier records of the version. In valid time a version's id can pass from one change to
     * another, so these are all partitions that the key has written to.
     */
    private List<Integer> homes(Write write, Result result) {
        if (write.action() == Action.OPEN) {
            return List.of();
        }
        if (!history.byValidTime()) {
            Integer home = write.version().origin().home();
            return home == null ? List.of() : List.of(home);
        }
        return requireNonNull(requireNonNull(
                                result.states().get(Key.of(write.version().row())))
                        .retained())
                .homes();
    }

    void deadLetter(ChangeRecord read, String reason) {
        DeadLetter letter = DeadLetter.of(history, maxRecordBytes, read, reason);
        context.forward(
                record(letter.key(history, read), letter.whole() ? read.value() : null, letter.headers(read)),
                DEAD_LETTERS);
    }

    /** The record gets the clock's time, since the input's could be so old that retention would remove it at once. */
    private Record<Outgoing, byte[]> record(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        return new Record<>(
                new Outgoing(context.taskId().partition(), key), value, context.currentSystemTimeMs(), headers);
    }
}
