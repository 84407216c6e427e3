package io.annals.topology;

import io.annals.config.HistoryConfig;
import io.annals.debezium.ChangeRecord;
import io.annals.history.Write;
import io.annals.schema.TableFormat;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistoryHeaders;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Sends one task's versions and dead letters. */
final class Outbox {
    static final String VERSIONS = "versions";
    static final String DEAD_LETTERS = "dead-letters";

    private final ProcessorContext<Outgoing, byte[]> context;
    private final HistoryConfig history;
    private final int maxRecordBytes;
    private final TableFormat format;
    private final HistoryEncoder encoder;
    private final String topicId;

    Outbox(ProcessorContext<Outgoing, byte[]> context, HistoryTopology shared) {
        this.context = context;
        history = shared.history();
        maxRecordBytes = shared.config().maxRecordBytes();
        encoder = shared.newEncoder();
        topicId = shared.start().output().id();
        format = history.newTableFormat();
    }

    /** The records of one change. */
    List<Record<Outgoing, byte[]>> prepare(List<Write> writes) {
        List<Record<Outgoing, byte[]>> records = new ArrayList<>(writes.size());
        for (Write write : writes) {

            records.add(record(
                    encoder.key(write.version().id()),
                    encoder.value(format.row(write.version())),
                    HistoryHeaders.of(
                            topicId, HistoryHeaders.spell(write.action()), records.size() == writes.size() - 1)));
        }
        return records;
    }

    /** Order holds only within a partition, so a version that began in another has its last word there too. */
    void send(List<Record<Outgoing, byte[]>> change, List<Write> writes) {
        for (int i = 0; i < change.size(); i++) {
            Record<Outgoing, byte[]> record = change.get(i);
            context.forward(record, VERSIONS);
            Integer home = writes.get(i).version().origin().partition();
            if (home != null && home != record.key().partition()) {
                context.forward(
                        record.withKey(new Outgoing(home, record.key().key()))
                                .withHeaders(HistoryHeaders.of(topicId, HistoryHeaders.ECHO, true)),
                        VERSIONS);
            }
        }
    }

    void deadLetter(ChangeRecord read, String reason) {
        DeadLetter letter = DeadLetter.of(history, maxRecordBytes, read, reason);
        context.forward(
                record(letter.whole() ? read.key() : null, letter.whole() ? read.value() : null, letter.headers(read)),
                DEAD_LETTERS);
    }

    /** Stamped with the clock: the input's time could be old enough for retention to take the record at once. */
    private Record<Outgoing, byte[]> record(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        return new Record<>(
                new Outgoing(context.taskId().partition(), key), value, context.currentSystemTimeMs(), headers);
    }
}
