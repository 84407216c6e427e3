package io.annals.history;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that shape a history.
 *
 * @param checkCols null for all
 * @param zone that of a zoneless updatedAt
 */
public record Settings(
        Strategy strategy,
        @Nullable List<String> checkCols,
        List<String> excludeCols,
        UntrackedChanges untrackedChanges,
        @Nullable String updatedAt,
        StaleUpdatedAt staleUpdatedAt,
        ZoneId zone,
        HardDeletes hardDeletes,
        @Nullable String softDeleteCol,
        OnTruncate onTruncate,
        @Nullable Instant firstValidFrom,
        boolean listsChangedColumns) {

    /** Whether a truncate ends live versions. */
    public boolean truncatesDelete() {
        return onTruncate != OnTruncate.IGNORE && hardDeletes != HardDeletes.IGNORE;
    }

    public enum Strategy {
        CHECK,
        TIMESTAMP
    }

    public enum UntrackedChanges {
        IGNORE,
        OVERWRITE
    }

    public enum StaleUpdatedAt {
        VERSION,
        IGNORE
    }

    public enum HardDeletes {
        NEW_RECORD,
        INVALIDATE,
        IGNORE
    }

    public enum OnTruncate {
        DELETE,
        IGNORE,
        STOP
    }
}
