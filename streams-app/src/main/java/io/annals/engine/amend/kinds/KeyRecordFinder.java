package io.annals.engine.amend.kinds;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.annals.engine.amend.read.Workspace;
import io.annals.engine.amend.read.WorkspaceKeys;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.input.ChangeReader;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.input.debezium.KnownKeys;
import io.annals.schema.RawJson;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.ObjectUtils;

/** Finds the records of some keys in a change topic or a dead-letter topic, for an erasure. */
final class KeyRecordFinder {
    private static final byte[] SCHEMA = "{\"schema\":{".getBytes(ISO_8859_1);

    private final Workspace workspace;
    private final ChangeReader reader;
    private final String topic;
    private final Set<Key> keys;

    private final Map<Integer, Long> next = new HashMap<>();
    private final Map<Integer, Long> past = new TreeMap<>();
    private final Map<Key, Instant> latest = new HashMap<>();

    /** The schema of each partition's last decoded row, if that row's Kafka key alone would have told its key. */
    private final Map<Integer, byte[]> keyedSchemas = new HashMap<>();

    private long records;
    private long unreadable;

    KeyRecordFinder(Workspace workspace, Formats formats, String topic, Set<Key> keys) {
        this.workspace = workspace;
        reader = new ChangeReader(
                workspace.history().input(),
                formats.skippingUnknownSchemas(),
                partition -> workspace.stored().memory(partition));
        this.topic = topic;
        this.keys = keys;
    }

    void catchUp() {
        KnownKeys known = new WorkspaceKeys(workspace);
        workspace.services().follow(topic, next, record -> {
            ChangeRecord read = ChangeRecord.of(record);
            if (isOfAnotherKey(record.partition(), read, known)) {
                return;
            }
            Map<Key, Instant> found = keysOf(record.partition(), read, known);
            found.keySet().retainAll(keys);
            if (!found.isEmpty()) {
                records++;
                past.put(record.partition(), record.offset() + 1);
                found.forEach((key, time) -> latest.merge(key, time, ObjectUtils::max));
            }
        });
    }

    /** Tells by the Kafka key alone, without parsing the value. False if that is not sure. */
    private boolean isOfAnotherKey(int partition, ChangeRecord record, KnownKeys known) {
        byte[] schema = keyedSchemas.get(partition);
        byte[] value = record.value();
        return schema != null
                && value != null
                && Arrays.mismatch(schema, value) == schema.length
                && reader.key(partition, record, known)
                        .filter(key -> !keys.contains(key))
                        .isPresent();
    }

    private void noteSchema(int partition, ChangeRecord row, Key key, KnownKeys known) {
        byte[] value = requireNonNull(row.value());
        int end = ArrayUtils.startsWith(value, SCHEMA) ? new String(value, ISO_8859_1).indexOf(",\"payload\":") : -1;
        boolean isKeyed = end > 0 && reader.key(partition, row, known).equals(Optional.of(key));
        keyedSchemas.compute(partition, (same, before) -> isKeyed ? Arrays.copyOf(value, end) : null);
    }

    /** The keys that a record concerns, each with the time of its change, or 1970 if the record tells none. */
    private Map<Key, Instant> keysOf(int partition, ChangeRecord record, KnownKeys known) {
        Map<Key, Instant> found = new HashMap<>(2);
        Event event = reader.peek(partition, record, known);
        if (event instanceof Event.Change change) {
            change.halves().forEach(half -> found.put(Key.of(half.row()), change.time()));
            if (!change.deletes()) {
                noteSchema(partition, record, Key.of(change.row()), known);
            }
        } else if (event instanceof Event.NullRecord gone) {
            found.put(Key.of(gone.key()), Instant.EPOCH);
        } else if (event == null) {
            reader.key(partition, record, known).ifPresent(key -> found.put(key, Instant.EPOCH));
            unreadable += found.isEmpty() && record.value() != null ? 1 : 0;
        }
        return found;
    }

    String topic() {
        return topic;
    }

    /** The next offset to read in each partition. */
    Map<Integer, Long> next() {
        return next;
    }

    /** The time of the key's last change; empty if the topic has nothing of the key. */
    Optional<Instant> latest(Key key) {
        return Optional.ofNullable(latest.get(key));
    }

    long records() {
        return records;
    }

    /** How many records have a value, and no key that can be read. */
    long unreadable() {
        return unreadable;
    }

    /** What Kafka's kafka-delete-records.sh takes to remove the records found, with all that came before. */
    String offsetsFile() {
        return RawJson.text(Map.of(
                "partitions",
                past.entrySet().stream()
                        .map(end -> new TreeMap<>(Map.of(
                                "topic", topic, "partition", end.getKey().longValue(), "offset", end.getValue())))
                        .toList()));
    }
}
