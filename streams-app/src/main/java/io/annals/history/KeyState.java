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
}
