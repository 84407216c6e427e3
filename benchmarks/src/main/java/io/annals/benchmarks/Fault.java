package io.annals.benchmarks;

import java.util.Locale;

/** The kinds of fault. Those of different parts may overlap. */
enum Fault {
    KILL_HISTORY_DATABASE(Part.TABLE),
    RESTART_HISTORY_DATABASE(Part.TABLE),
    RESTORE_HISTORY_DATABASE(Part.TABLE),
    LOCK_TABLE(Part.TABLE),
    FILL_TABLE_DISK(Part.TABLE),
    KILL_COPY(Part.COPIES),
    FREEZE_COPY(Part.COPIES),
    DELETE_STATE(Part.COPIES),
    ADD_AND_REMOVE_COPY(Part.COPIES),
    FILL_STATE_DISK(Part.COPIES),
    KILL_BROKER(Part.KAFKA),
    FREEZE_BROKER(Part.KAFKA),
    KILL_DEBEZIUM(Part.INPUT),
    FREEZE_DEBEZIUM(Part.INPUT),
    KILL_SOURCE(Part.INPUT),
    BAD_RECORDS(Part.INPUT);

    /** From the end of the flow to its start. Faults strike in this order, so that each finds changes under way. */
    enum Part {
        TABLE,
        COPIES,
        KAFKA,
        INPUT
    }

    private final Part part;

    Fault(Part part) {
        this.part = part;
    }

    Part part() {
        return part;
    }

    boolean fillsDisk() {
        return this == FILL_TABLE_DISK || this == FILL_STATE_DISK;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
