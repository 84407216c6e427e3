package io.annals.history;

import io.annals.history.Slot.Shelf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A key's stored changes as they will be once the edits so far are stored. */
final class EditedShelves {
    private final Shelves stored;
    private final Map<Slot, Optional<Held>> edits = new HashMap<>();
    private final MemoryShelves added = new MemoryShelves(Map.of());
    private final @Nullable Place storedEnd;

    /** @param storedEnd no stored change is after it, which spares a change in order the search; null if there is none at all */
    EditedShelves(Shelves stored, @Nullable Place storedEnd) {
        this.stored = stored;
        this.storedEnd = storedEnd;
    }

    Map<Slot, Optional<Held>> edits() {
        return edits;
    }

    void put(Slot slot, Held held) {
        edit(slot, Optional.of(held));
    }

    void remove(Slot slot) {
        edit(slot, Optional.empty());
    }

    private void edit(Slot slot, Optional<Held> held) {
        edits.put(slot, held);
        added.apply(Map.of(slot, held));
    }

    @Nullable
    Held first(Shelf shelf, Place from) {
        Held own = added.first(new Slot(shelf, from));
        Held found = storedEnd == null || storedEnd.isBefore(from) ? null : stored.first(new Slot(shelf, from));
        while (found != null
                && isEdited(shelf, found)
                && (own == null || found.place().isBefore(own.place()))) {
            found = stored.first(new Slot(shelf, found.place().next()));
        }
        return earlier(own, found);
    }

    @Nullable
    Held last(Shelf shelf, Place upTo) {
        Held own = added.last(new Slot(shelf, upTo));
        Held found = storedEnd == null ? null : stored.last(new Slot(shelf, upTo));
        while (found != null
                && isEdited(shelf, found)
                && (own == null || own.place().isBefore(found.place()))) {
            found = stored.last(new Slot(shelf, found.place().previous()));
        }
        return later(own, found);
    }

    private boolean isEdited(Shelf shelf, Held held) {
        return edits.containsKey(new Slot(shelf, held.place()));
    }

    /** Whether a turn or not. */
    @Nullable
    Held first(Place from) {
        return earlier(first(Shelf.TURNS, from), first(Shelf.QUIET, from));
    }

    @Nullable
    Held last(Place upTo) {
        return later(last(Shelf.TURNS, upTo), last(Shelf.QUIET, upTo));
    }

    /** In order, both ends included. */
    List<Held> between(Shelf shelf, Place from, Place upTo) {
        List<Held> all = new ArrayList<>();
        for (Held held = first(shelf, from);
                held != null && !upTo.isBefore(held.place());
                held = first(shelf, held.place().next())) {
            all.add(held);
        }
        return all;
    }

    private static @Nullable Held earlier(@Nullable Held preferred, @Nullable Held other) {
        return preferred == null || (other != null && other.place().isBefore(preferred.place())) ? other : preferred;
    }

    private static @Nullable Held later(@Nullable Held preferred, @Nullable Held other) {
        return preferred == null || (other != null && preferred.place().isBefore(other.place())) ? other : preferred;
    }
}
