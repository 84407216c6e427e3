package io.annals.engine.stream;

import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A cache of the entries that a task wrote last. Rows change in bursts, and reading one from RocksDB takes a fifth of a
 * change's time. The entries lie in one ring of bytes, where the newest overwrite the oldest: as objects, they would keep
 * the garbage collector busy for as long as they save.
 */
final class RecentEntries {
    private static final int FIRST_RING = 1 << 14;
    private static final int RING_BYTES_PER_SLOT = 96;
    /** An entry starts with its name's length, its value's, and the room that it has for a value. */
    private static final int HEAD = 3 * Integer.BYTES;

    private static final int VALUE_LENGTH = Integer.BYTES;
    private static final int VALUE_ROOM = 2 * Integer.BYTES;
    /** A value gets this fraction more room than it needs, so that the next one can take its place. */
    private static final int SPARE_SHARE = 16;

    /** A name's hash picks a group of so many slots, and gives it a tag that no other slot of the group has. */
    private static final int GROUP = 4;

    private static final int TAG_BITS = 16;
    private static final long TAG = (1 << TAG_BITS) - 1;

    private final int capacity;

    /** Each is an entry's position among all bytes ever written, followed by its tag. 0 is empty. */
    private final long[] slots;

    private ByteBuffer ring;
    private long written;

    RecentEntries(long bytes) {
        slots = new long[GROUP * Math.toIntExact(1 + bytes / (GROUP * (RING_BYTES_PER_SLOT + Long.BYTES)))];
        capacity = slots.length * RING_BYTES_PER_SLOT;
        ring = ByteBuffer.allocate(Math.min(FIRST_RING, capacity));
    }

    /** Null when the store must be asked. */
    byte @Nullable [] get(byte[] name) {
        long hash = hash(name);
        int start = find(name, hash, slot(hash));
        int value = start + HEAD + name.length;
        return start < 0 ? null : Arrays.copyOfRange(ring.array(), value, value + ring.getInt(start + VALUE_LENGTH));
    }

    /** Returns where the name's entry starts in the ring, or -1. */
    private int find(byte[] name, long hash, int slot) {
        long position = slots[slot] >>> TAG_BITS;
        if ((slots[slot] & TAG) != tag(hash) || position < written - capacity) {
            return -1;
        }
        int start = (int) (position % capacity);
        return Arrays.equals(ring.array(), start + HEAD, start + HEAD + ring.getInt(start), name, 0, name.length)
                ? start
                : -1;
    }

    /** Must be called for every write of a name that is ever looked up here, or a stale value would be returned. */
    void put(byte[] name, byte @Nullable [] value) {
        long hash = hash(name);
        int slot = slot(hash);
        if (value == null || (long) HEAD + name.length + value.length > capacity / 2) {
            slots[slot] = 0;
            return;
        }
        int start = find(name, hash, slot);
        if (start < 0 || ring.getInt(start + VALUE_ROOM) < value.length) {
            int room = value.length + value.length / SPARE_SHARE;
            start = take(HEAD + name.length + room);
            ring.putInt(start, name.length).putInt(start + VALUE_ROOM, room).put(start + HEAD, name);
            slots[slot] = ((written - HEAD - name.length - room) << TAG_BITS) | tag(hash);
        }
        ring.putInt(start + VALUE_LENGTH, value.length).put(start + HEAD + name.length, value);
    }

    /** Takes so many bytes from the oldest entries, and returns where they start. */
    private int take(int size) {
        int start = (int) (written % capacity);
        if (start + size > capacity) {
            written += capacity - start;
            start = 0;
        }
        if (start + size > ring.capacity()) {
            ring = ByteBuffer.wrap(Arrays.copyOf(ring.array(), (int) Math.min(capacity, 4L * (start + size))));
        }
        written += size;
        return start;
    }

    private static long hash(byte[] name) {
        return Hashing.xxh3_64().hashBytesToLong(name);
    }

    private static long tag(long hash) {
        return (hash & TAG) | 1;
    }

    /** Returns the slot of the hash's group that has its tag, or else the oldest. */
    private int slot(long hash) {
        int first = GROUP * (int) ((hash >>> TAG_BITS) % (slots.length / GROUP));
        int oldest = first;
        for (int i = first; i < first + GROUP; i++) {
            if ((slots[i] & TAG) == tag(hash)) {
                return i;
            }
            oldest = Long.compareUnsigned(slots[i], slots[oldest]) < 0 ? i : oldest;
        }
        return oldest;
    }
}
