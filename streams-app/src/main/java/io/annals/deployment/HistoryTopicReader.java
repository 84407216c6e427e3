package io.annals.deployment;

import io.annals.base.Problem;
import io.annals.schema.BadRecord;
import io.annals.schema.table.TableRow;
import io.annals.schema.topic.EncodedRow;
import io.annals.schema.topic.HistoryDecoder;
import io.annals.schema.topic.HistoryRecord;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Follows a history topic, and hands on each record of a version with what decides whether it is the latest. */
public final class HistoryTopicReader {
    /** A record, with the epoch of the last marker before it. Any thread may decode its row. */
    public record Read(String topic, int partition, long offset, int epoch, HistoryRecord<EncodedRow> record) {
        /** Whether this replaces a record of the version that was read earlier. Between partitions, only epochs tell. */
        public boolean replaces(int earlierEpoch) {
            return !record.echo() && epoch >= earlierEpoch;
        }

        /** Null for a withdrawal. */
        public @Nullable TableRow row(Function<EncodedRow, TableRow> decode) {
            try {
                return record.row() == null ? null : decode.apply(record.row());
            } catch (BadRecord malformed) {
                throw unreadable(topic, partition, offset, malformed);
            }
        }
    }

    private static Problem unreadable(String topic, int partition, long offset, BadRecord cause) {
        return Problem.stop(
                topic + " cannot be read past offset " + offset + " of partition " + partition + ": " + cause.reason());
    }

    private final Services services;
    private final String topic;
    private final HistoryDecoder decoder;
    private final Map<Integer, Long> next = new HashMap<>();
    private final Map<Integer, Integer> epochs = new HashMap<>();
    private boolean hasRecords;
    private int amendments;

    public HistoryTopicReader(Services services, String topic) {
        this.services = services;
        this.topic = topic;
        decoder = new HistoryDecoder(services.registry());
    }

    public void catchUp(Consumer<Read> each) {
        services.follow(topic, next, raw -> {
            hasRecords = true;
            try {
                HistoryRecord<EncodedRow> record = decoder.skim(raw.key(), raw.value(), raw.headers());
                if (record.marker() == null) {
                    each.accept(new Read(
                            topic, raw.partition(), raw.offset(), epochs.getOrDefault(raw.partition(), 0), record));
                } else {
                    epochs.put(raw.partition(), record.marker().epoch());
                    amendments = Math.max(amendments, record.marker().amendment());
                }
            } catch (BadRecord foreign) {
                throw unreadable(topic, raw.partition(), raw.offset(), foreign);
            }
        });
    }

    public boolean hasRecords() {
        return hasRecords;
    }

    /** The number of the last amendment whose marker has been read. */
    public int amendments() {
        return amendments;
    }
}
