package io.annals.schema;

/** What a record of the history topic does to its version's row. It lets a writer skip work, never correctness. */
public enum Action {
    /** The row is new. */
    OPEN,
    /** The row is as it was opened, but for its end. */
    CLOSE,
    /** Any of the row's values may differ from those sent before. */
    REVISE,
    /** The row is removed, and the record has no value. */
    WITHDRAW,
    /** The same, and no copy of any row of its key is to be kept. */
    ERASE
}
