package io.annals.history;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where an event stands in the source's order, which a topic of several partitions does not keep. */
public record Moment(Instant time, @Nullable Position position) implements Comparable<Moment> {
    /** One server's positions settle it, unless the times say otherwise, as they do after a failover. */
    public boolean isBefore(Moment other) {
        if (position == null || other.position == null || !position.server().equals(other.position.server())) {
            return time.isBefore(other.time);
        }
        return Marks.compare(position.parts(), other.position.parts()) < 0 && !time.isAfter(other.time);
    }

    /** By time, then by position. */
    @Override
    public int compareTo(Moment other) {
        int byTime = time.compareTo(other.time);
        return byTime != 0
                ? byTime
                : Marks.compare(
                        position == null ? List.of() : position.parts(),
                        other.position == null ? List.of() : other.position.parts());
    }
}
