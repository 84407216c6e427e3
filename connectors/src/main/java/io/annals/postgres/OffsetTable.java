package io.annals.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How far each table of a schema has read its topic. A table with no row here is not ours. */
final class OffsetTable {
    private static final int FORMAT = 1;

    private record Stored(String topic, String topicId, int partition, long next, int format) {}

    private final TableName offsets;
    private final TableName table;
    private final String topic;
    private final @Nullable String topicId;

    OffsetTable(TableName table, String topic, @Nullable String topicId) {
        this.offsets = new TableName(table.schema(), "annals_offsets");
        this.table = table;
        this.topic = topic;
        this.topicId = topicId;
    }

    /** For a table that exists. */
    Map<Integer, Long> read(Connection connection) throws SQLException {
        List<Stored> rows = !offsets.exists(connection)
                ? List.of()
                : Sql.query(
                        connection,
                        row -> new Stored(
                                row.getString(1), row.getString(2), row.getInt(3), row.getLong(4), row.getInt(5)),
                        "SELECT topic, topic_id, partition, next_offset, format FROM " + offsets.sql()
                                + " WHERE table_name = ?",
                        table.name());
        if (rows.isEmpty()) {
            throw WriteRefused.forGood(
                    table + " exists, and Annals did not make it. Give the history another name or schema");
        }
        for (Stored row : rows) {
            if (row.format > FORMAT) {
                throw WriteRefused.forGood(
                        table + " has format " + row.format + ", which needs a later version of Annals");
            }
            if (topicId != null && !row.topicId.equals(topicId)) {
                throw WriteRefused.forGood(
                        table + " was loaded from another topic than today's " + topic + " (" + row.topic
                                + ", with the id " + row.topicId
                                + "), so the two do not continue each other. Go back to that Kafka or data_dir, or give the history another name or schema");
            }
        }
        return rows.stream().collect(toMap(Stored::partition, Stored::next));
    }

    /** Forgets what a dropped table of this name had read. */
    void startAnew(Connection connection, String idColumn) throws SQLException {
        if (!offsets.exists(connection)) {
            Sql.execute(connection, "CREATE TABLE " + offsets.sql() + """
                     (table_name text, topic_id text, partition integer, topic text NOT NULL,
                      next_offset bigint NOT NULL, format integer NOT NULL, id_column text,
                      PRIMARY KEY (table_name, topic_id, partition))""");
        }
        Sql.update(connection, "DELETE FROM " + offsets.sql() + " WHERE table_name = ?", table.name());
        addPartition(connection, 0);
        Sql.update(
                connection,
                "UPDATE " + offsets.sql() + " SET id_column = ? WHERE table_name = ?",
                idColumn,
                table.name());
    }

    /** The table's name for version_id, which a withdrawal does not carry. Partition 0 has it. */
    String idColumn(Connection connection) throws SQLException {
        return Sql.texts(
                        connection,
                        "SELECT id_column FROM " + offsets.sql() + " WHERE table_name = ? AND partition = 0",
                        table.name())
                .get(0);
    }

    /** Moves the offsets on, unless the database's are not those that the batch started from. */
    boolean advance(Connection connection, Batch batch) throws SQLException {
        for (Map.Entry<Integer, Long> reached : batch.reached().entrySet()) {
            int partition = reached.getKey();
            if (batch.stored(partition) == 0) {
                read(connection);
                addPartition(connection, partition);
            }
            int moved = Sql.update(
                    connection,
                    "UPDATE " + offsets.sql()
                            + " SET next_offset = ? WHERE table_name = ? AND topic_id = ? AND partition = ? AND next_offset = ?",
                    reached.getValue(),
                    table.name(),
                    requireNonNull(topicId),
                    partition,
                    batch.stored(partition));
            if (moved == 0) {
                return false;
            }
        }
        return true;
    }

    private void addPartition(Connection connection, int partition) throws SQLException {
        Sql.update(
                connection,
                "INSERT INTO " + offsets.sql()
                        + " (table_name, topic_id, partition, topic, next_offset, format) VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT DO NOTHING",
                table.name(),
                requireNonNull(topicId),
                partition,
                topic,
                FORMAT);
    }
}
