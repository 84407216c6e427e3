package io.annals.history;

import org.jspecify.annotations.Nullable;

/**
 * All that is remembered of a key.
 *
 * @param afterDelete whether the key's previous record was a delete, applied or resent
 * @param truncates how many of the partition's truncates have been offered to the key
 */
public record KeyState(
        Timeline timeline,
        @Nullable LastRow lastRow,
        Marks marks,
        boolean afterDelete,
        @Nullable Owner owner,
        int truncates) {

    static final KeyState UNSEEN = new KeyState(Timeline.EMPTY, null, Marks.NONE, false, null, 0);

    public KeyState with(Timeline other) {
        return new KeyState(other, lastRow, marks, afterDelete, owner, truncates);
    }

    KeyState with(Marks other) {
        return new KeyState(timeline, lastRow, other, afterDelete, owner, truncates);
    }

    public KeyState offered(int count) {
        return new KeyState(timeline, lastRow, marks, afterDelete, owner, count);
    }
}
