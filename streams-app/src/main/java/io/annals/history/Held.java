package io.annals.history;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A change that is remembered, so that a late one can be sorted in before it.
 *
 * @param timeline where it leaves the key, if it is a <b>turn</b>: one that opens, overwrites or closes a version
 * @param recordedFrom that of the timeline's open version, if the history is bitemporal and this is the version's last turn
 */
public record Held(
        Place place,
        Event.Change change,
        @Nullable Timeline timeline,
        @Nullable Instant recordedFrom) {
    Held(Place place, Event.Change change) {
        this(place, change, null, null);
    }

    Slot slot() {
        return new Slot(timeline == null ? Slot.Shelf.QUIET : Slot.Shelf.TURNS, place);
    }
}
