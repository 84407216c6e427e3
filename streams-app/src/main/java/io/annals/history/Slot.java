package io.annals.history;

/** The name under which a key holds a change. */
public record Slot(Shelf shelf, Place place) implements Comparable<Slot> {
    /** Turns are kept apart from the rest, so that the next version is found at once, however long a run of quiet changes is. */
    public enum Shelf {
        TURNS,
        QUIET,
        /** Each delete once more, to find those around a time. */
        DELETES
    }

    @Override
    public int compareTo(Slot other) {
        return shelf == other.shelf ? place.compareTo(other.place) : shelf.compareTo(other.shelf);
    }
}
