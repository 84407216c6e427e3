package io.annals.engine.amend.read;

import io.annals.state.Scratch;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** The versions that a history topic has withdrawn. Such a record names no key, so it cannot be sorted with its version's others. */
final class Withdrawals {
    /**
     * What the topic has withdrawn of one version.
     *
     * @param rank that of its last withdrawal. Rows of a lower one are gone.
     * @param homes the partitions that have withdrawals of it
     */
    record Withdrawn(RecordRank rank, BitSet homes) {}

    private final Scratch scratch;
    private final Scratch.Space space;
    private volatile long count;

    Withdrawals(Scratch scratch, Scratch.Space space) {
        this.scratch = scratch;
        this.space = space;
    }

    synchronized void add(String id, int partition, RecordRank rank) {
        Withdrawn known = of(id);
        known.homes.set(partition);
        byte[] homes = known.homes.toByteArray();
        ByteBuffer value = ByteBuffer.allocate(RecordRank.BYTES + homes.length);
        (rank.isAbove(known.rank) ? rank : known.rank).write(value);
        scratch.put(space, id, value.put(homes).array());
        count++;
    }

    Withdrawn of(String id) {
        byte[] stored = count == 0 ? null : scratch.get(space, id);
        if (stored == null) {
            return new Withdrawn(RecordRank.ECHO, new BitSet());
        }
        ByteBuffer value = ByteBuffer.wrap(stored);
        return new Withdrawn(RecordRank.read(value), BitSet.valueOf(value));
    }

    long count() {
        return count;
    }
}
