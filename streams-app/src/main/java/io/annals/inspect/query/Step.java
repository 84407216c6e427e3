package io.annals.inspect.query;

import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that has happened to a key.
 *
 * @param differences how the columns that decide differ from the step before. None for a delete
 * @param leftOut how many versions before this one are not listed
 */
public record Step(Instant at, KeyVersion.Event event, List<ColumnDifference> differences, long leftOut) {
    /** The earlier version is null for the key's first. */
    static Step of(QueriedTable table, @Nullable StoredVersion earlier, StoredVersion version, long leftOut)
            throws SQLException {
        return new Step(
                version.validFrom(),
                leftOut > 0 && !version.deleted() ? KeyVersion.Event.CHANGED : version.eventAfter(earlier),
                version.deleted()
                        ? List.of()
                        : ColumnDifference.between(table, table.decidingFields(), earlier, version),
                leftOut);
    }

    /** For a delete that has only closed a version, as under hard_deletes: invalidate. */
    static Step ofEnd(Instant at) {
        return new Step(at, KeyVersion.Event.DELETED, List.of(), 0);
    }
}
