package io.annals.benchmarks.faults;

import java.util.Locale;
import java.util.Set;

/** The kinds of fault. Those that need none of the same parts may overlap. */
enum Fault {
    KILL_HISTORY_DATABASE(Part.TABLE),
    RESTART_HISTORY_DATABASE(Part.TABLE),
    RESTORE_HISTORY_DATABASE(Part.TABLE),
    LOCK_TABLE(Part.TABLE),
    FILL_TABLE_DISK(Part.TABLE),
    REPLAY(Part.COMMANDS),
    BACKFILL(Part.COMMANDS),
    /** It is slow. A fault that needs two parts comes only once in each pass. */
    LARGE_BACKFILL(Part.COMMANDS, Part.INPUT),
    ERASE(Part.COMMANDS),
    PRUNE(Part.COMMANDS),
    /** It cannot tell a connector that is down from lost changes, and its manual says to make sure. */
    RECONCILE(Part.COMMANDS, Part.INPUT, Part.NETWORK),
    RECOVER(Part.COMMANDS, Part.COPIES),
    ADD_PARTITIONS(Part.COMMANDS, Part.COPIES),
    EXPIRE_INPUT(Part.COMMANDS, Part.COPIES, Part.INPUT),
    KILL_COPY(Part.COPIES),
    FREEZE_COPY(Part.COPIES),
    DELETE_STATE(Part.COPIES),
    ADD_AND_REMOVE_COPY(Part.COPIES),
    FILL_STATE_DISK(Part.COPIES),
    POWER_LOSS(Part.COPIES),
    UPGRADE(Part.COPIES, Part.INPUT, Part.COMMANDS),
    CUT_ONE_WAY(Part.NETWORK),
    CUT_BOTH_WAYS(Part.NETWORK),
    KILL_BROKER(Part.KAFKA),
    FREEZE_BROKER(Part.KAFKA),
    FREEZE_REGISTRY(Part.KAFKA),
    KILL_DEBEZIUM(Part.INPUT),
    FREEZE_DEBEZIUM(Part.INPUT),
    KILL_WORKER(Part.INPUT),
    FREEZE_WORKER(Part.INPUT),
    KILL_SOURCE(Part.INPUT),
    BAD_RECORDS(Part.INPUT),
    TRUNCATE(Part.INPUT),
    MIGRATE(Part.INPUT),
    /** To a replica that has the primary's log. */
    FAIL_OVER(Part.INPUT),
    /** To a replica that has no replication slot. */
    FAIL_OVER_AND_LOSE_SLOT(Part.INPUT, Part.COPIES, Part.COMMANDS);

    enum Part {
        TABLE,
        COMMANDS,
        COPIES,
        NETWORK,
        KAFKA,
        INPUT
    }

    @SuppressWarnings("ImmutableEnumChecker") // Set.of makes an immutable one.
    private final Set<Part> parts;

    Fault(Part... parts) {
        this.parts = Set.of(parts);
    }

    Set<Part> parts() {
        return parts;
    }

    /** Whether it accounts for an incident of this kind, as annals_incidents spells it. */
    boolean explains(String incident) {
        return switch (incident) {
            case "gap" -> this == EXPIRE_INPUT || this == FAIL_OVER_AND_LOSE_SLOT || this == RECOVER;
            case "stop" -> explains("gap") || this == ADD_PARTITIONS || this == FILL_STATE_DISK || this == UPGRADE;
            case "drift" -> explains("gap");
            case "schema" -> explains("gap") || this == MIGRATE;
            // A query fails while its database is away.
            case "extract" -> parts.contains(Part.INPUT) || parts.contains(Part.NETWORK) || parts.contains(Part.COPIES);
            default -> false;
        };
    }

    /** Whether Annals may have to read its source again afterwards. */
    boolean needsMend() {
        return explains("schema");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
