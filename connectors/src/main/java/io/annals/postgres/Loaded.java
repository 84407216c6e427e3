package io.annals.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * How much of its topic a table holds.
 *
 * @param next the next offset in each partition
 * @param amendment the last one that has reached the table
 */
public record Loaded(Map<Integer, Long> next, int amendment) {
    /** Throws for a table that is not that topic's. */
    public static Loaded read(Connection connection, TableName table, String topic, String topicId)
            throws SQLException {
        OffsetTable offsets = new OffsetTable(table, topic, topicId);
        return table.exists(connection)
                ? new Loaded(offsets.read(connection), offsets.appliedAmendment(connection))
                : new Loaded(Map.of(), 0);
    }

    /** The epoch is that of the last marker before the record. */
    public boolean has(int partition, long offset, int epoch) {
        return offset < next.getOrDefault(partition, 0L) && !new OffsetTable.Standing(epoch, amendment).stages();
    }
}
