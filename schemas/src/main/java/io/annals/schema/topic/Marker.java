package io.annals.schema.topic;

/**
 * One end of an amendment in one partition of the history topic. It looks like the withdrawal of a version that never was, so other sinks pass it by.
 *
 * @param partitions how many partitions have the amendment
 */
public record Marker(int amendment, boolean begins, int partitions) {
    /** Each has its own, so that compaction keeps them all. */
    public String versionId() {
        return "annals-amendment-" + amendment + (begins ? "-begin" : "-end");
    }

    /** Orders the records that follow against those of other partitions. It is odd within an amendment, and 0 before the first. */
    public int epoch() {
        return 2 * amendment - (begins ? 1 : 0);
    }
}
