package io.annals.engine.amend.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.history.model.Key;
import io.annals.state.KeyEntry;
import io.annals.state.Scratch;
import io.annals.state.ScratchCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.EnumUtils;

/**
 * One key's entries as the {@link KeySorter} has them on disk. An entry's name is the key, a NUL, its part, and its place
 * in that part. No key's text has a NUL.
 */
@SuppressWarnings("EnumOrdinal") // No entry outlives the process.
public final class KeyEntries {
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

    private static final List<Part> PARTS = List.of(Part.values());
    private static final int EVENT_HEAD = 3 * Integer.BYTES;

    /** What follows the version's id in the name of a row: a NUL, its rank and its partition. */
    private static final int ROW_TAIL = 1 + RecordRank.BYTES + Integer.BYTES;

    private final Key key;
    private final int partIndex;
    private final List<byte[]> names = new ArrayList<>();
    private final List<byte[]> values = new ArrayList<>();
    private int taken;
    private long bytes;

    /** Takes them from the cursor, which moves past them. */
    KeyEntries(Key key, Scratch.Cursor cursor) {
        this.key = key;
        byte[] prefix = prefix(key);
        partIndex = prefix.length;
        for (; cursor.hasNext() && ArrayUtils.startsWith(cursor.name(), prefix); taken++) {
            int last = names.size() - 1;
            // A version that is overwritten again and again must not fill the memory.
            if (last >= 0
                    && isSameVersion(names.get(last), cursor.name())
                    && partition(names.get(last)) == partition(cursor.name())) {
                names.remove(last);
                bytes -= values.remove(last).length;
            }
            names.add(cursor.name());
            byte[] value = cursor.take();
            values.add(value);
            bytes += value.length;
        }
    }

    static byte[] prefix(Key key) {
        return (key.text() + '\0').getBytes(UTF_8);
    }

    static byte[] name(Key key, Part part, byte[] place) {
        byte[] text = key.text().getBytes(UTF_8);
        return ByteBuffer.allocate(text.length + 2 + place.length)
                .put(text)
                .put((byte) 0)
                .put((byte) part.ordinal())
                .put(place)
                .array();
    }

    static Key keyOf(byte[] name) {
        return new Key(new String(name, 0, ArrayUtils.indexOf(name, (byte) 0), UTF_8));
    }

    /** A version's records lie together, with the one that counts last. */
    static byte[] rowPlace(String versionId, RecordRank rank, int partition) {
        byte[] id = versionId.getBytes(UTF_8);
        ByteBuffer place = ByteBuffer.allocate(id.length + ROW_TAIL).put(id).put((byte) 0);
        rank.write(place);
        return place.putInt(partition).array();
    }

    private static int partition(byte[] rowName) {
        return ByteBuffer.wrap(rowName).getInt(rowName.length - Integer.BYTES);
    }

    private boolean isSameVersion(byte[] name, byte[] next) {
        int idEnd = name.length - ROW_TAIL;
        return name[partIndex] <= Part.OTHER_ROWS.ordinal()
                && next.length == name.length
                && Arrays.equals(name, 0, idEnd, next, 0, idEnd);
    }

    static byte[] encode(KeyData.SortedEvent each, ScratchCodec codec) {
        byte[] event = codec.encode(each.event());
        int traits = 0;
        for (KeyData.Trait trait : each.traits()) {
            traits |= 1 << trait.ordinal();
        }
        return ByteBuffer.allocate(EVENT_HEAD + event.length)
                .putInt(each.hash())
                .putInt(each.keyForm())
                .putInt(traits)
                .put(event)
                .array();
    }

    static KeyData.SortedEvent event(byte[] value, ScratchCodec codec) {
        ByteBuffer head = ByteBuffer.wrap(value);
        int traits = head.getInt(2 * Integer.BYTES);
        return new KeyData.SortedEvent(
                codec.event(Arrays.copyOfRange(value, EVENT_HEAD, value.length)),
                head.getInt(),
                head.getInt(),
                traits == 0 ? Set.of() : EnumUtils.processBitVector(KeyData.Trait.class, traits));
    }

    /** How many the sorter has. */
    public int count() {
        return taken;
    }

    public long bytes() {
        return bytes;
    }

    KeyData decode(ScratchCodec codec, Function<Part, Withdrawals> withdrawals) {
        KeyData data = new KeyData(key);
        for (int i = 0; i < names.size(); i++) {
            byte[] name = names.get(i);
            byte[] value = values.get(i);
            ByteBuffer place = ByteBuffer.wrap(name).position(partIndex + 1);
            Part part = PARTS.get(name[partIndex]);
            switch (part) {
                case ROWS, OTHER_ROWS -> {
                    int idEnd = name.length - ROW_TAIL;
                    String id = new String(name, place.position(), idEnd - place.position(), UTF_8);
                    if (part == Part.ROWS) {
                        data.homes().computeIfAbsent(id, unused -> new BitSet()).set(partition(name));
                    }
                    boolean isLast = i + 1 == names.size() || !isSameVersion(name, names.get(i + 1));
                    if (isLast
                            && RecordRank.read(place.position(idEnd + 1))
                                    .isAbove(withdrawals.apply(part).of(id).rank())) {
                        (part == Part.ROWS ? data.rows() : data.otherRows()).add(codec.tableRow(value));
                    }
                }
                case IMPORTED -> data.imported().add(codec.version(value));
                case STATES, SEEDS -> {
                    KeyEntry kind = part == Part.SEEDS ? KeyEntry.SEED : KeyEntry.STATE;
                    data.states().add(new KeyData.Stored(kind, Math.toIntExact(place.getLong()), value));
                }
                case RETAINED ->
                    data.retained()
                            .add(new KeyData.RetainedEntry(
                                    Math.toIntExact(place.getLong()),
                                    Arrays.copyOfRange(name, place.position(), name.length),
                                    value));
                case EVENTS -> data.events().add(event(value, codec));
            }
        }
        return data;
    }
}
