package io.annals.postgres;

import io.annals.schema.TableLayout;
import io.annals.schema.registry.Registry;
import io.annals.schema.topic.HistoryDecoder;
import io.annals.schema.topic.HistoryRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Records of a history topic. Only whole changes count: the records of one that has not ended wait for the next batch. */
public final class Batch {
    record Item(long offset, HistoryRecord record) {}

    private final HistoryDecoder decoder;
    private final Map<Integer, Long> stored;
    private final Map<Integer, Long> reached = new TreeMap<>();
    private final Map<Integer, List<Item>> unfinished = new HashMap<>();
    private final Map<Integer, List<Item>> whole = new HashMap<>();
    private int records;
    private long bytes;

    /** Starts from the next offset of each partition, as {@link HistoryWriter#offsets} gave them. */
    public Batch(Map<Integer, Long> stored, @Nullable Registry registry) {
        decoder = new HistoryDecoder(registry);
        this.stored = new HashMap<>(stored);
    }

    /** Throws {@link BadRecord} for a record that is not a version in a known format. */
    public void add(int partition, long offset, byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        HistoryRecord record = decoder.read(key, value, headers);
        List<Item> change = unfinished.computeIfAbsent(partition, unused -> new ArrayList<>());
        records++;
        bytes += value == null ? 0 : value.length;
        if (!record.echo()) {
            change.add(new Item(offset, record));
        }
        // An echo comes from another task, and so can land in the middle of a change.
        if (record.echo() ? change.isEmpty() : record.endsChange()) {
            whole.computeIfAbsent(partition, unused -> new ArrayList<>()).addAll(change);
            change.clear();
            reached.put(partition, offset + 1);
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

    List<Item> items(int partition) {
        return whole.getOrDefault(partition, List.of());
    }

    /** One by valid time comes first, since it asks the most of the table. */
    List<TableLayout> layouts() {
        Set<TableLayout> layouts = new LinkedHashSet<>();
        whole.values()
                .forEach(items -> items.forEach(item -> {
                    if (item.record.row() != null) {
                        layouts.add(item.record.row().table());
                    }
                }));
        return layouts.stream()
                .sorted(Comparator.comparing(layout -> !layout.byValidTime()))
                .toList();
    }

    boolean hasMarker() {
        return whole.values().stream().flatMap(List::stream).anyMatch(item -> item.record.marker() != null);
    }

    void written() {
        stored.putAll(reached);
        reached.clear();
        whole.clear();
        records = 0;
        bytes = 0;
    }
}
