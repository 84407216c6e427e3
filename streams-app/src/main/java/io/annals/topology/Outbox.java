package io.annals.topology;

import static io.annals.schema.topic.HistoryHeaders.header;
import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.debezium.ChangeRecord;
import io.annals.history.Write;
import io.annals.schema.TableFormat;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistoryHeaders;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Sends one task's versions and dead letters. */
final class Outbox {
    static final String VERSIONS = "versions";
    static final String DEAD_LETTERS = "dead-letters";

    private static final Header FORMAT = header(HistoryHeaders.FORMAT, HistoryHeaders.CURRENT_FORMAT);
    private static final Header ENDS = header(HistoryHeaders.ENDS_CHANGE, "true");
    private static final Header GOES_ON = header(HistoryHeaders.ENDS_CHANGE, "false");

    private final ProcessorContext<Outgoing, byte[]> context;
    private final HistoryConfig history;
    private final int maxRecordBytes;
    private final TableFormat format;
    private final HistoryEncoder encoder;
    private final Header topicId;

    Outbox(ProcessorContext<Outgoing, byte[]> context, HistoryTopology shared) {
        this.context = context;
        history = shared.history();
        maxRecordBytes = shared.config().maxRecordBytes();
        encoder = shared.newEncoder();
        topicId = header(HistoryHeaders.TOPIC_ID, shared.start().output().id());
        format = history.newTableFormat();
    }

    /** The records of one change. */
    List<Record<Outgoing, byte[]>> prepare(List<Write> writes) {
        List<Record<Outgoing, byte[]>> records = new ArrayList<>(writes.size());
        for (Write write : writes) {
            Header[] headers = {
                FORMAT,
                topicId,
                header(HistoryHeaders.ACTION, HistoryHeaders.spell(write.action())),
                records.size() == writes.size() - 1 ? ENDS : GOES_ON
            };
            records.add(record(
                    encoder.key(write.version().id()),
                    encoder.value(format.row(write.version())),
                    new RecordHeaders(headers)));
        }
        return records;
    }

    void send(List<Record<Outgoing, byte[]>> change) {
        change.forEach(record -> context.forward(record, VERSIONS));
    }

    void deadLetter(Record<byte[], byte[]> bad, ChangeRecord read, String reason) {
        boolean whole = !history.source().omits() && read.size() <= 2L * maxRecordBytes;
        Headers headers = whole ? new RecordHeaders(bad.headers().toArray()) : new RecordHeaders();
        new DeadLetter(history.topic(), context.taskId().partition(), requireNonNull(read.offset()), reason, whole)
                .addTo(headers);
        context.forward(record(whole ? bad.key() : null, whole ? bad.value() : null, headers), DEAD_LETTERS);
    }

    /** Stamped with the clock: the input's time could be old enough for retention to take the record at once. */
    private Record<Outgoing, byte[]> record(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        return new Record<>(
                new Outgoing(context.taskId().partition(), key), value, context.currentSystemTimeMs(), headers);
    }
}
