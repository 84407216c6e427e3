package io.annals.engine.amend.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.deployment.Pruned;
import io.annals.engine.amend.read.KeyEntries.Part;
import io.annals.history.model.Erasures;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.schema.table.TableRow;
import io.annals.state.KeyEntry;
import io.annals.state.RetainedCodec;
import io.annals.state.Scratch;
import io.annals.state.ScratchCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Sorts rows, states and changes by key on disk, so that one pass yields each key's {@link KeyData}. For many threads. */
public final class KeySorter {
    private final Scratch scratch;
    private final ScratchCodec codec = new ScratchCodec();
    private final AtomicLong entries = new AtomicLong();
    private final Withdrawals ownWithdrawals;
    private final Withdrawals otherWithdrawals;
    private @Nullable Set<Key> only;

    /** Numbers the views. Once there is one, each key that gets an entry is noted under the latest. */
    private volatile int views;

    private Erasures erasures = Erasures.NONE;
    private Pruned pruned = Pruned.NEVER;
    private Predicate<Origin> isApplied = origin -> false;

    KeySorter(Scratch scratch) {
        this.scratch = scratch;
        ownWithdrawals = new Withdrawals(scratch, Scratch.Space.OWN_IDS);
        otherWithdrawals = new Withdrawals(scratch, Scratch.Space.OTHER_IDS);
    }

    /** Keeps what was erased or pruned from coming back out of the change topic, a file or another table. */
    void leaveOut(Erasures erased, Pruned old, Predicate<Origin> applied) {
        isApplied = applied;
        erasures = erased;
        pruned = old;
    }

    /** Drops what comes for any other key from here on. */
    void keepOnly(Set<Key> keys) {
        only = keys;
    }

    boolean keepsAll() {
        return only == null;
    }

    public boolean keeps(Key key) {
        return only == null || only.contains(key);
    }

    Withdrawals withdrawals(Part part) {
        return part == Part.ROWS ? ownWithdrawals : otherWithdrawals;
    }

    /** About how many changes, rows and states there are, to show progress. */
    public long entries() {
        return entries.get();
    }

    private static byte[] prefix(Key key, Part part) {
        return KeyEntries.name(key, part, new byte[0]);
    }

    private void put(Key key, Part part, byte[] place, byte @Nullable [] value) {
        if (keeps(key)) {
            entries.incrementAndGet();
            scratch.put(Scratch.Space.KEY_DATA, KeyEntries.name(key, part, place), value);
            if (views > 0) {
                scratch.put(
                        Scratch.Space.TOUCHED,
                        ArrayUtils.addAll(Scratch.numbers(views), key.text().getBytes(UTF_8)),
                        new byte[0]);
            }
        }
    }

    void putRow(Part part, TableRow row, int partition, RecordRank rank) {
        put(Key.of(row.row()), part, KeyEntries.rowPlace(row.versionId(), rank, partition), codec.encode(row));
    }

    public void putOtherRow(TableRow row) {
        putRow(Part.OTHER_ROWS, row, 0, new RecordRank(0, 1));
    }

    public void putImported(Version version) {
        put(Key.of(version.row()), Part.IMPORTED, Scratch.numbers(entries.get()), codec.encode(version));
    }

    void putState(Key key, KeyEntry kind, int partition, byte @Nullable [] value) {
        put(key, kind == KeyEntry.SEED ? Part.SEEDS : Part.STATES, Scratch.numbers(partition), value);
    }

    void putRetained(int partition, byte[] name, byte @Nullable [] value) {
        put(RetainedCodec.key(name), Part.RETAINED, ArrayUtils.addAll(Scratch.numbers(partition), name), value);
    }

    /** A key's events come back in the order of these numbers. */
    public void putEvent(Key key, KeyData.SortedEvent each, long... order) {
        put(key, Part.EVENTS, Scratch.numbers(order), KeyEntries.encode(each, codec));
    }

    public KeyData get(Key key) {
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, KeyEntries.prefix(key))) {
            return decode(new KeyEntries(key, cursor));
        }
    }

    /** The value of the key's first entry in one part, without reading the rest. */
    byte @Nullable [] first(Key key, Part part) {
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, prefix(key, part))) {
            return cursor.hasNext() ? cursor.take() : null;
        }
    }

    Event.@Nullable Located firstEvent(Key key) {
        byte[] value = first(key, Part.EVENTS);
        return value == null ? null : KeyEntries.event(value, codec).event();
    }

    /** The key's events that were put with lower numbers than these. */
    public List<Event.Located> eventsBefore(Key key, long... order) {
        byte[] prefix = prefix(key, Part.EVENTS);
        byte[] end = ArrayUtils.addAll(prefix, Scratch.numbers(order));
        List<Event.Located> events = new ArrayList<>();
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, prefix)) {
            while (cursor.hasNext() && Arrays.compareUnsigned(cursor.name(), end) < 0) {
                events.add(KeyEntries.event(cursor.take(), codec).event());
            }
        }
        return events;
    }

    /** The keys as they are now. Later entries do not show in it. For one thread. */
    public View view() {
        return new View();
    }

    public final class View implements AutoCloseable {
        private final Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, new byte[0]);
        private final int number = nextView();

        private View() {}

        public void forEach(Consumer<KeyEntries> each) {
            for (cursor.restart(new byte[0]); cursor.hasNext(); ) {
                each.accept(new KeyEntries(KeyEntries.keyOf(cursor.name()), cursor));
            }
        }

        public KeyEntries get(Key key) {
            cursor.restart(KeyEntries.prefix(key));
            return new KeyEntries(key, cursor);
        }

        /** Hands on each key that has got an entry after this view was made, and before the next was. */
        public void forEachTouched(Consumer<Key> each) {
            try (Scratch.Cursor touched = scratch.scan(Scratch.Space.TOUCHED, Scratch.numbers(number))) {
                for (; touched.hasNext(); touched.take()) {
                    each.accept(
                            new Key(new String(touched.name(), Long.BYTES, touched.name().length - Long.BYTES, UTF_8)));
                }
            }
        }

        @Override
        public void close() {
            cursor.close();
        }
    }

    private synchronized int nextView() {
        return ++views;
    }

    public KeyData decode(KeyEntries entries) {
        KeyData data = entries.decode(codec, this::withdrawals);
        if (erasures.of(data.key()).isPresent()) {
            data.leaveOut(origin -> erasures.cover(data.key(), origin));
        }
        // A key with no state has never had a version to prune.
        if (!data.states().isEmpty()) {
            pruned.beginning().ifPresent(time -> data.leaveOutBefore(time, isApplied));
        }
        return data;
    }

    public ScratchCodec codec() {
        return codec;
    }
}
