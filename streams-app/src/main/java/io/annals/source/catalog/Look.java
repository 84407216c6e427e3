package io.annals.source.catalog;

import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * One look at the source, and what can be asked of it when a table has changed.
 */
public interface Look {
    /** The source's time. */
    Instant time();

    /** A position in the source's log that is past every migration which the look has seen. */
    long position();

    /** The oldest position of a change that may still be sent. */
    long oldestPosition();

    /** Whether the rows that were there when the column was added have got a value for it. */
    boolean hasFilled(SeenTable table, SeenTable.Column column) throws SQLException;

    /** Returns the size of these partitions, or of the whole table if there are none. */
    long bytes(SeenTable table, List<SeenTable.Partition> partitions) throws SQLException;

    /** Returns about how many rows the table has, by the source's statistics. 0 if they do not tell. */
    long rows(SeenTable table) throws SQLException;

    /** Returns the condition that a partition's rows meet; empty if it cannot be read now. */
    default Optional<String> condition(SeenTable.Partition partition) throws SQLException {
        return Optional.empty();
    }
}
