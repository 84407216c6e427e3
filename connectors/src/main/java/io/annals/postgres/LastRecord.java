package io.annals.postgres;

/**
 * The last record that a table has taken from a partition. A log that was restored from a backup and has grown again
 * has the same topic id and the same offsets, but its records have other timestamps.
 *
 * @param time its Kafka timestamp
 * @param newest the highest of any record up to it
 */
public record LastRecord(long offset, long time, long newest) {
    /** Compaction may have removed the record, and in another log its offset may be a transaction's marker. */
    private static final int OFFSETS_CHECKED = 1000;

    /** From where to read the partition to check it. */
    public long checkedFrom() {
        return checkedFrom(offset);
    }

    public static long checkedFrom(long offset) {
        return Math.max(0, offset - OFFSETS_CHECKED);
    }

    /** Whether a log that has such a record is another than the one that the table was loaded from. */
    public boolean isContradictedBy(long recordOffset, long timestamp) {
        return recordOffset == offset ? timestamp != time : recordOffset < offset && timestamp > newest;
    }
}
