package io.annals.history;

import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Where a change sorts among its key's under {@code order_by: valid_time}. Deletes sort by time, then arrival. A row
 * sorts by valid time, but stays between the two deletes that its own time lies between: if its valid time is beyond
 * one of them, it takes that delete's {@code at} and {@code anchor}, on its own side.
 *
 * @param anchor the arrival of that delete, or of the change itself if it is one; else 0
 * @param side -1 before the anchor, 1 after it, else 0
 */
public record Place(Instant at, long anchor, int side, Instant valid, long arrival) implements Comparable<Place> {
    /** Before every change. */
    public static final Place FIRST = new Place(Instant.MIN, -2, 0, Instant.MIN, 0);
    /** After every change. */
    public static final Place LAST = endOf(Instant.MAX);

    private static final Comparator<Place> ORDER = Comparator.comparing(Place::at)
            .thenComparingLong(Place::anchor)
            .thenComparingInt(Place::side)
            .thenComparing(Place::valid)
            .thenComparingLong(Place::arrival);

    static Place ofDelete(Instant time, long arrival) {
        return new Place(time, arrival, 0, time, arrival);
    }

    /** Takes the deletes on either side of the row. */
    static Place ofRow(Instant valid, long arrival, @Nullable Place before, @Nullable Place after) {
        if (before != null && !valid.isAfter(before.at)) {
            return new Place(before.at, before.anchor, 1, valid, arrival);
        }
        return after != null && valid.isAfter(after.at)
                ? new Place(after.at, after.anchor, -1, valid, arrival)
                : new Place(valid, 0, 0, valid, arrival);
    }

    static Place startOf(Instant time) {
        return new Place(time, -1, 0, time, 0);
    }

    static Place endOf(Instant time) {
        return new Place(time, Long.MAX_VALUE, 0, time, 0);
    }

    boolean isDelete() {
        return side == 0 && anchor > 0;
    }

    Place withArrival(long other) {
        return new Place(at, anchor, side, valid, other);
    }

    Place next() {
        return withArrival(arrival + 1);
    }

    Place previous() {
        return withArrival(arrival - 1);
    }

    boolean isBefore(Place other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(Place other) {
        return ORDER.compare(this, other);
    }
}
