package io.annals.postgres;

import io.annals.schema.Action;
import io.annals.schema.BadRecord;
import io.annals.schema.TableRow;
import io.annals.schema.registry.Registry;
import io.annals.schema.topic.HistoryDecoder;
import io.annals.schema.topic.HistoryHeaders;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Records of a history topic, folded to the last word on each version. Only whole changes count: the records of one
 * that has not ended wait for the next batch.
 */
public final class Batch {
    record Entry(Action action, TableRow row) {}

    private record Pending(String versionId, @Nullable Entry entry) {}

    private final HistoryDecoder decoder;
    private final Map<Integer, Long> stored;
    private final Map<Integer, Long> reached = new TreeMap<>();
    private final Map<Integer, List<Pending>> unfinished = new HashMap<>();
    private final Map<String, Entry> versions = new LinkedHashMap<>();
    private final Set<String> withdrawn = new HashSet<>();
    private int records;
    private long bytes;

    /** Starts from the next offset of each partition, as {@link HistoryWriter#offsets} gave them. */
    public Batch(Map<Integer, Long> stored, @Nullable Registry registry) {
        decoder = new HistoryDecoder(registry);
        this.stored = new HashMap<>(stored);
    }

    /** Throws {@link BadRecord} for a record that is not a version in a known format. */
    public void add(int partition, long offset, byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        String format = HistoryHeaders.text(headers, HistoryHeaders.FORMAT);
        if (!HistoryHeaders.CURRENT_FORMAT.equals(format) || key == null) {
            throw new BadRecord(
                    format == null || key == null
                            ? "Annals did not write it"
                            : "it has format " + format + ", which needs a later version of Annals");
        }
        TableRow row = value == null ? null : decoder.row(value, headers);
        List<Pending> change = unfinished.computeIfAbsent(partition, unused -> new ArrayList<>());
        change.add(
                row == null
                        ? new Pending(decoder.versionId(key, headers), null)
                        : new Pending(
                                row.versionId(),
                                new Entry(
                                        HistoryHeaders.action(HistoryHeaders.text(headers, HistoryHeaders.ACTION)),
                                        row)));
        records++;
        bytes += value == null ? 0 : value.length;
        if (!"false".equals(HistoryHeaders.text(headers, HistoryHeaders.ENDS_CHANGE))) {
            change.forEach(this::fold);
            change.clear();
            reached.put(partition, offset + 1);
        }
    }

    private void fold(Pending record) {
        if (record.entry == null) {
            versions.remove(record.versionId);
            withdrawn.add(record.versionId);
        } else {
            versions.merge(
                    record.versionId,
                    record.entry,
                    (earlier, later) ->
                            new Entry(earlier.action == Action.OPEN ? Action.OPEN : Action.REVISE, later.row));
        }
    }

    public boolean isEmpty() {
        return reached.isEmpty();
    }

    public int records() {
        return records;
    }

    public long bytes() {
        return bytes;
    }

    /** The partition's next offset in the database. */
    public long stored(int partition) {
        return stored.getOrDefault(partition, 0L);
    }

    /** Whether these offsets of the database's are those that this batch takes it to have. */
    public boolean startsAt(Map<Integer, Long> offsets, int partition) {
        return offsets.getOrDefault(partition, 0L) == stored(partition);
    }

    Map<Integer, Long> reached() {
        return reached;
    }

    Collection<Entry> versions() {
        return versions.values();
    }

    Set<String> withdrawn() {
        return withdrawn;
    }

    void written() {
        stored.putAll(reached);
        reached.clear();
        versions.clear();
        withdrawn.clear();
        records = 0;
        bytes = 0;
    }
}
