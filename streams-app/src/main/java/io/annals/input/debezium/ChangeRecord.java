package io.annals.input.debezium;

import java.time.Instant;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * A record of a change topic, from Kafka or from a file.
 *
 * @param keyKnown false when a file leaves the key out, which is not the same as a null key
 * @param parsed the value, if another thread has parsed it ahead
 */
@SuppressWarnings("ArrayRecordComponent") // Kafka's own bytes, which are never compared.
public record ChangeRecord(
        byte @Nullable [] key,
        boolean keyKnown,
        byte @Nullable [] value,
        Headers headers,
        Instant timestamp,
        @Nullable Integer partition,
        @Nullable Long offset,
        RecordReader.@Nullable Value parsed) {

    public static final String OLD_KEY_HEADER = "__debezium.oldkey";
    public static final String NEW_KEY_HEADER = "__debezium.newkey";

    /** The end of the year 9999. */
    static final long LAST_MICROS = 253_402_300_799_999_999L;

    public ChangeRecord(
            byte @Nullable [] key,
            boolean keyKnown,
            byte @Nullable [] value,
            Headers headers,
            Instant timestamp,
            @Nullable Integer partition,
            @Nullable Long offset) {
        this(key, keyKnown, value, headers, timestamp, partition, offset, null);
    }

    ChangeRecord with(RecordReader.@Nullable Value ahead) {
        return new ChangeRecord(key, keyKnown, value, headers, timestamp, partition, offset, ahead);
    }

    /** Returns a record of which only the value is known: not its key, its headers or where it was in Kafka. */
    public static ChangeRecord ofValue(byte @Nullable [] value, Instant timestamp) {
        return new ChangeRecord(null, false, value, new RecordHeaders(), timestamp, null, null);
    }

    /** Converts a Kafka timestamp, clamped to the years 1970 to 9999 because a producer may have set it to anything. */
    public static Instant timestamp(long millis) {
        return Instant.ofEpochMilli(Math.max(0, Math.min(millis, LAST_MICROS / 1000)));
    }

    /** Returns this record, with the given timestamp if it has none of its own. */
    public ChangeRecord orAt(Instant time) {
        return timestamp.equals(Instant.EPOCH)
                ? new ChangeRecord(key, keyKnown, value, headers, time, partition, offset, parsed)
                : this;
    }

    /** Returns the former key if this record is the insert of a key change, which Debezium sends as two records. */
    byte @Nullable [] oldKey() {
        Header header = headers.lastHeader(OLD_KEY_HEADER);
        return header == null ? null : header.value();
    }

    /** Whether this record is the delete of a key change. */
    boolean hasNewKey() {
        return headers.lastHeader(NEW_KEY_HEADER) != null;
    }

    public long size() {
        return (key == null ? 0L : key.length) + (value == null ? 0 : value.length);
    }

    public static ChangeRecord of(ConsumerRecord<byte[], byte[]> record) {
        return new ChangeRecord(
                record.key(),
                true,
                record.value(),
                record.headers(),
                timestamp(record.timestamp()),
                record.partition(),
                record.offset());
    }
}
