package io.annals.engine.amend.read;

import java.nio.ByteBuffer;

/**
 * Orders one version's records, of which the highest counts.
 *
 * @param epoch that of the last marker before the record. Between partitions, only this tells.
 * @param number of the record among those read, from 1
 */
record RecordRank(int epoch, long number) {
    /** That of a record which only repeats another, and so replaces none. */
    static final RecordRank ECHO = new RecordRank(0, 0);

    static final int BYTES = Integer.BYTES + Long.BYTES;

    static RecordRank read(ByteBuffer bytes) {
        return new RecordRank(bytes.getInt(), bytes.getLong());
    }

    /** The bytes sort as the ranks do. */
    void write(ByteBuffer bytes) {
        bytes.putInt(epoch).putLong(number);
    }

    boolean isAbove(RecordRank other) {
        return epoch != other.epoch ? epoch > other.epoch : number > other.number;
    }
}
