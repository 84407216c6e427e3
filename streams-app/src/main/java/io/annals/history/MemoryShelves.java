package io.annals.history;

import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One key's held changes in memory. */
public final class MemoryShelves implements Shelves {
    private final NavigableMap<Slot, Held> slots;

    public MemoryShelves(Map<Slot, Held> held) {
        slots = new TreeMap<>(held);
    }

    @Override
    public @Nullable Held first(Slot from) {
        return onShelf(slots.ceilingEntry(from), from);
    }

    @Override
    public @Nullable Held last(Slot upTo) {
        return onShelf(slots.floorEntry(upTo), upTo);
    }

    private static @Nullable Held onShelf(Map.@Nullable Entry<Slot, Held> found, Slot wanted) {
        return found == null || found.getKey().shelf() != wanted.shelf() ? null : found.getValue();
    }

    /** Takes one key's part of {@link Result#held}. */
    public void apply(Map<Slot, Optional<Held>> edits) {
        edits.forEach((slot, held) -> slots.compute(slot, (same, old) -> held.orElse(null)));
    }

    Map<Slot, Held> all() {
        return slots;
    }
}
