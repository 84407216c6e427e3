package io.annals.input.extract;

import io.annals.base.Meter;
import io.annals.base.ParallelWork;
import io.annals.history.model.Key;
import io.annals.input.InputSettings;
import io.annals.input.debezium.ExtractRecords;
import io.annals.input.rows.RowSource;
import io.annals.input.rows.TextRow;
import io.annals.schema.BadRecord;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Holds one extract's rows against the known ones, by a hash join on disk: all rows into buckets, then bucket by bucket, on two cores. */
final class Comparison implements RowSource.Receiver, Closeable {
    /** A row whose key an earlier one has. */
    private record Repeat(Buckets.Entry row, long earlier) {}

    /** What one bucket's rows come to. */
    private static final class Found {
        final List<Buckets.Entry> inserts = new ArrayList<>();
        final List<Buckets.Entry> updates = new ArrayList<>();
        final List<Key> deletes = new ArrayList<>();
        final List<Repeat> repeats = new ArrayList<>();
        long count;
        long sum;
        long knownKeys;
    }

    /** A bucket is in memory whole, so more at once would take too much of it. */
    private static final int THREADS = Math.min(2, ParallelWork.THREADS);

    private final RowSource source;
    private final ExtractRecords records;
    private final RowHash hashes;
    private final Buckets rows;
    private final Faults faults;
    private final Meter meter;
    private final InputSettings input;
    private long count;
    private long sum;
    private long knownKeys;

    Comparison(InputSettings input, RowSource source, ExtractRecords records, Path folder, Faults faults, Meter meter) {
        this.input = input;
        this.source = source;
        this.records = records;
        this.faults = faults;
        this.meter = meter;
        hashes = new RowHash(source.columns(), records);
        rows = new Buckets(folder);
    }

    @Override
    public void row(long number, TextRow row) {
        meter.add(1);
        List<@Nullable String> keyCells = new ArrayList<>(records.inKey().size());
        long hash = hashes.of(row, keyCells);
        try {
            rows.add(new Buckets.Entry(records.key(keyCells), hash, rows.size(), number, row));
        } catch (BadRecord noKey) {
            if (!records.isFilteredOut(row.cells())) {
                faults.add(keyCells.contains(null) ? Faults.Kind.NO_KEY : Faults.Kind.BAD_ROW, number, noKey.reason());
            }
        }
    }

    @Override
    public void bad(long number, String reason) {
        faults.add(Faults.Kind.BAD_ROW, number, reason);
    }

    /** Called once all rows have come. */
    void findDifference(KnownRows known, Difference difference) {
        try (ParallelWork<Integer, Found> buckets = new ParallelWork<>(
                "extract", THREADS, some -> compare(some, known), found -> take(found, difference))) {
            IntStream.range(0, Buckets.COUNT).forEach(bucket -> buckets.add(bucket, rows.bytes() / Buckets.COUNT));
            buckets.finish();
        }
    }

    private Found compare(List<Integer> buckets, KnownRows known) {
        Found found = new Found();
        for (int bucket : buckets) {
            Map<Key, Long> left = known.bucket(bucket);
            found.knownKeys += left.size();
            Set<Long> yielding = input.source().stage().hasSql() ? yielding(bucket) : Set.of();
            Map<Key, Long> seen = new HashMap<>((int) (rows.size() / Buckets.COUNT * 2));
            rows.forEach(bucket, entry -> {
                if (yielding.isEmpty() || !yielding.contains(entry.number())) {
                    compare(entry, seen.putIfAbsent(entry.key(), entry.number()), left, found);
                }
            });
            found.deletes.addAll(left.keySet());
        }
        return found;
    }

    private static void compare(Buckets.Entry entry, @Nullable Long earlier, Map<Key, Long> left, Found found) {
        if (earlier != null) {
            found.repeats.add(new Repeat(entry, earlier));
            return;
        }
        found.count++;
        found.sum += entry.hash();
        Long hash = left.remove(entry.key());
        if (hash == null) {
            found.inserts.add(entry);
        } else if (hash != entry.hash()) {
            found.updates.add(entry);
        }
    }

    private void take(Found found, Difference difference) {
        count += found.count;
        sum += found.sum;
        knownKeys += found.knownKeys;
        found.inserts.forEach(entry -> difference.inserts.addInOrder(entry, rows.size()));
        found.updates.forEach(entry -> difference.updates.addInOrder(entry, rows.size()));
        found.deletes.forEach(key -> difference.deletes.add(new Buckets.Entry(key, KnownRows.UNKNOWN)));
        found.repeats.forEach(repeat -> faults.add(
                Faults.Kind.REPEATED_KEY,
                repeat.row.number(),
                "it repeats the key " + repeat.row.key().text() + " of " + source.place(repeat.earlier)));
    }

    /** A row that sql leaves out may share its key. Returns the numbers of those that give way to another row. */
    private Set<Long> yielding(int bucket) {
        Map<Key, Integer> sharers = new HashMap<>();
        rows.forEach(bucket, entry -> sharers.merge(entry.key(), 1, Integer::sum));
        Set<Long> yielding = new HashSet<>();
        if (sharers.values().stream().anyMatch(each -> each > 1)) {
            rows.forEach(bucket, entry -> {
                if (sharers.getOrDefault(entry.key(), 0) > 1 && isFilteredOut(entry)) {
                    sharers.merge(entry.key(), -1, Integer::sum);
                    yielding.add(entry.number());
                }
            });
        }
        return yielding;
    }

    private synchronized boolean isFilteredOut(Buckets.Entry entry) {
        return records.isFilteredOut(entry.row().cells());
    }

    KnownRows.Digest digest() {
        return new KnownRows.Digest(count, sum);
    }

    /** How many keys there were before this extract. */
    long knownKeys() {
        return knownKeys;
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }
}
