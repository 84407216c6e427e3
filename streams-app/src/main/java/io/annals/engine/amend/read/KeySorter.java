package io.annals.engine.amend.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.deployment.Pruned;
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
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.EnumUtils;
import org.jspecify.annotations.Nullable;

/** Sorts rows, states and changes by key on disk, so that one pass yields each key's {@link KeyData}. For many threads. */
@SuppressWarnings("EnumOrdinal") // No entry outlives the process.
public final class KeySorter {
    /** Which list of {@link KeyData} an entry belongs in. */
    enum Part {
        ROWS,
        OTHER_ROWS,
        IMPORTED,
        STATES,
        SEEDS,
        RETAINED,
        EVENTS
    }

    private static final Part[] PARTS = Part.values();
    private static final int EVENT_HEAD = 3 * Integer.BYTES;

    /** What follows the version's id in the name of a row: a NUL, its rank and its partition. */
    private static final int ROW_TAIL = 1 + RecordRank.BYTES + Integer.BYTES;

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

    /** No key's text has a NUL, so this prefix matches no other key. */
    private static byte[] prefix(Key key) {
        return (key.text() + '\0').getBytes(UTF_8);
    }

    private static byte[] prefix(Key key, Part part) {
        return name(key, part, new byte[0]);
    }

    private static byte[] name(Key key, Part part, byte[] place) {
        byte[] text = key.text().getBytes(UTF_8);
        return ByteBuffer.allocate(text.length + 2 + place.length)
                .put(text)
                .put((byte) 0)
                .put((byte) part.ordinal())
                .put(place)
                .array();
    }

    private void put(Key key, Part part, byte[] place, byte @Nullable [] value) {
        if (keeps(key)) {
            entries.incrementAndGet();
            scratch.put(Scratch.Space.KEY_DATA, name(key, part, place), value);
            if (views > 0) {
                scratch.put(
                        Scratch.Space.TOUCHED,
                        ArrayUtils.addAll(Scratch.numbers(views), key.text().getBytes(UTF_8)),
                        new byte[0]);
            }
        }
    }

    /** A version's records lie together, with the one that counts last. */
    void putRow(Part part, TableRow row, int partition, RecordRank rank) {
        byte[] id = row.versionId().getBytes(UTF_8);
        ByteBuffer place = ByteBuffer.allocate(id.length + ROW_TAIL).put(id).put((byte) 0);
        rank.write(place);
        put(Key.of(row.row()), part, place.putInt(partition).array(), codec.encode(row));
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
        byte[] event = codec.encode(each.event());
        int traits = 0;
        for (KeyData.Trait trait : each.traits()) {
            traits |= 1 << trait.ordinal();
        }
        ByteBuffer value = ByteBuffer.allocate(EVENT_HEAD + event.length);
        value.putInt(each.hash()).putInt(each.keyForm()).putInt(traits).put(event);
        put(key, Part.EVENTS, Scratch.numbers(order), value.array());
    }

    public KeyData get(Key key) {
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, prefix(key))) {
            return decode(take(key, cursor));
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
        return value == null ? null : decodeEvent(value).event();
    }

    /** The key's events that were put with lower numbers than these. */
    public List<Event.Located> eventsBefore(Key key, long... order) {
        byte[] prefix = prefix(key, Part.EVENTS);
        byte[] end = ArrayUtils.addAll(prefix, Scratch.numbers(order));
        List<Event.Located> events = new ArrayList<>();
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, prefix)) {
            while (cursor.hasNext() && Arrays.compareUnsigned(cursor.name(), end) < 0) {
                events.add(decodeEvent(cursor.take()).event());
            }
        }
        return events;
    }

    /** One key's entries as they lie on disk, for {@link #decode}. */
    public record Entries(Key key, int partIndex, List<byte[]> names, List<byte[]> values) {
        public long bytes() {
            long bytes = 0;
            for (byte[] value : values) {
                bytes += value.length;
            }
            return bytes;
        }
    }

    /** The keys as they are now. Later entries do not show in it. For one thread. */
    public View view() {
        return new View();
    }

    public final class View implements AutoCloseable {
        private final Scratch.Cursor cursor = scratch.scan(Scratch.Space.KEY_DATA, new byte[0]);
        private final int number = nextView();

        private View() {}

        public void forEach(Consumer<Entries> each) {
            for (cursor.restart(new byte[0]); cursor.hasNext(); ) {
                int length = ArrayUtils.indexOf(cursor.name(), (byte) 0);
                each.accept(take(new Key(new String(cursor.name(), 0, length, UTF_8)), cursor));
            }
        }

        public Entries get(Key key) {
            cursor.restart(prefix(key));
            return take(key, cursor);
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

    /** Moves the cursor past the key's entries. */
    private static Entries take(Key key, Scratch.Cursor cursor) {
        byte[] prefix = prefix(key);
        Entries entries = new Entries(key, prefix.length, new ArrayList<>(), new ArrayList<>());
        while (cursor.hasNext() && ArrayUtils.startsWith(cursor.name(), prefix)) {
            entries.names.add(cursor.name());
            entries.values.add(cursor.take());
        }
        return entries;
    }

    public KeyData decode(Entries entries) {
        KeyData data = new KeyData(entries.key);
        for (int i = 0; i < entries.names.size(); i++) {
            ByteBuffer place = ByteBuffer.wrap(entries.names.get(i)).position(entries.partIndex);
            Part part = PARTS[place.get()];
            byte[] value = entries.values.get(i);
            switch (part) {
                case ROWS, OTHER_ROWS ->
                    addRow(
                            data,
                            part,
                            place,
                            value,
                            i + 1 < entries.names.size() ? entries.names.get(i + 1) : new byte[0]);
                case IMPORTED -> data.imported().add(codec.version(value));
                case STATES, SEEDS -> {
                    KeyEntry kind = part == Part.SEEDS ? KeyEntry.SEED : KeyEntry.STATE;
                    data.states().add(new KeyData.Stored(kind, Math.toIntExact(place.getLong()), value));
                }
                case RETAINED -> {
                    int partition = Math.toIntExact(place.getLong());
                    byte[] name = Arrays.copyOfRange(place.array(), place.position(), place.limit());
                    data.retained().add(new KeyData.RetainedEntry(partition, name, value));
                }
                case EVENTS -> data.events().add(decodeEvent(value));
            }
        }
        if (erasures.of(data.key()).isPresent()) {
            data.leaveOut(origin -> erasures.cover(data.key(), origin));
        }
        // A key with no state has never had a version to prune.
        if (!data.states().isEmpty()) {
            pruned.beginning().ifPresent(time -> data.leaveOutBefore(time, isApplied));
        }
        return data;
    }

    /** Notes where one record of a version is, and adds its row if no later record has replaced or withdrawn it. */
    private void addRow(KeyData data, Part part, ByteBuffer name, byte[] value, byte[] nextName) {
        int idEnd = name.limit() - ROW_TAIL;
        String id = new String(name.array(), name.position(), idEnd - name.position(), UTF_8);
        RecordRank rank = RecordRank.read(name.position(idEnd + 1));
        if (part == Part.ROWS) {
            data.homes().computeIfAbsent(id, unused -> new BitSet()).set(name.getInt());
        }
        boolean isLast = nextName.length != name.limit() || !Arrays.equals(nextName, 0, idEnd, name.array(), 0, idEnd);
        if (isLast && rank.isAbove(withdrawals(part).of(id).rank())) {
            (part == Part.ROWS ? data.rows() : data.otherRows()).add(codec.tableRow(value));
        }
    }

    private KeyData.SortedEvent decodeEvent(byte[] value) {
        ByteBuffer head = ByteBuffer.wrap(value);
        int traits = head.getInt(2 * Integer.BYTES);
        return new KeyData.SortedEvent(
                codec.event(Arrays.copyOfRange(value, EVENT_HEAD, value.length)),
                head.getInt(),
                head.getInt(),
                traits == 0 ? Set.of() : EnumUtils.processBitVector(KeyData.Trait.class, traits));
    }

    public ScratchCodec codec() {
        return codec;
    }
}
