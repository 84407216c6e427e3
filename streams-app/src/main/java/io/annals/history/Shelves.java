package io.annals.history;

import org.jspecify.annotations.Nullable;

/** One key's held changes, in order. Both methods count the slot itself, and stay on its shelf. */
public interface Shelves {
    @Nullable
    Held first(Slot from);

    @Nullable
    Held last(Slot upTo);
}
