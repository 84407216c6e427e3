package io.annals.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.schema.topic.Marker;
import io.annals.target.Batch;
import io.annals.target.LastRecord;
import io.annals.target.Loaded;
import io.annals.target.PartitionEpoch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One history's rows in annals_offsets, which says how far each table of a schema has read its topic, by partition. A
 * table with no row there was not made by Annals.
 */
final class OffsetTable {
    private static final int FORMAT = 1;
    /** That of a table whose columns have been renamed, to which an earlier Annals would add the former names again. */
    private static final int RENAMED_FORMAT = 2;

    /** That of a table for which {@link StagedRows} wait. An earlier Annals would apply their amendment without them. */
    private static final int STAGING_FORMAT = 3;

    private record Stored(String topic, String topicId, int partition, long next, int format) {}

    private final TableName offsets;
    private final TableName table;
    private final String topic;
    private final @Nullable String topicId;
    private boolean keepsLastRecords;

    OffsetTable(TableName table, String topic, @Nullable String topicId) {
        this.offsets = table.offsets();
        this.table = table;
        this.topic = topic;
        this.topicId = topicId;
    }

    static boolean knows(Connection connection, TableName table) throws SQLException {
        TableName offsets = table.offsets();
        return Catalog.exists(connection, offsets)
                && Sql.isTrue(connection, "SELECT true FROM " + offsets.sql() + " WHERE table_name = ?", table.name());
    }

    /** Returns each partition's next offset. The table must exist, and is refused if this topic cannot continue it. */
    Map<Integer, Long> read(Connection connection) throws SQLException {
        List<Stored> rows = !Catalog.exists(connection, offsets)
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
                    table
                            + " exists, and Annals did not make it. If it is a dbt snapshot, continue it with annals adopt. Else give the history another name or schema");
        }
        for (Stored row : rows) {
            if (row.format > STAGING_FORMAT) {
                throw WriteRefused.forGood(
                        table + " has format " + row.format + ", which needs a later version of Annals");
            }
            if (topicId != null && !row.topicId.equals(topicId)) {
                throw WriteRefused.ofAnotherLog(
                        table + " was loaded from another topic than today's " + topic + " (" + row.topic
                                + ", with the id " + row.topicId
                                + "), so the two do not continue each other. Go back to that Kafka or data_dir. If it is lost, or you are leaving it, go on from the table with annals recover. If the table is another deployment's, give the history another name or schema");
            }
        }
        return rows.stream().collect(toMap(Stored::partition, Stored::next));
    }

    /**
     * Whether annals_offsets has the columns for each partition's last record. An older Annals made it without them,
     * and leaves them as they are when it writes.
     */
    private boolean keepsLastRecords(Connection connection) throws SQLException {
        keepsLastRecords = keepsLastRecords
                || (Catalog.exists(connection, offsets)
                        && Catalog.columns(connection, offsets).containsKey("newest_time"));
        return keepsLastRecords;
    }

    /** Adds the columns for last records. If another user owns the table, returns the statement for them to run. */
    Optional<String> upgrade(Connection connection) throws SQLException {
        // A restored database may be without them again.
        keepsLastRecords = false;
        if (!Catalog.exists(connection, offsets) || keepsLastRecords(connection)) {
            return Optional.empty();
        }
        String alter = "ALTER TABLE " + offsets.sql()
                + " ADD IF NOT EXISTS last_offset bigint, ADD IF NOT EXISTS last_time bigint, ADD IF NOT EXISTS newest_time bigint";
        String isOwner = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = ?::regclass";
        if (!Sql.isTrue(connection, isOwner, offsets.sql())) {
            return Optional.of(alter);
        }
        Sql.execute(connection, alter);
        return Optional.empty();
    }

    private Map<Integer, LastRecord> lastRecords(Connection connection) throws SQLException {
        if (!keepsLastRecords(connection)) {
            return Map.of();
        }
        List<Map.Entry<Integer, LastRecord>> rows = Sql.query(
                connection,
                row -> Map.entry(row.getInt(1), new LastRecord(row.getLong(2), row.getLong(3), row.getLong(4))),
                "SELECT partition, last_offset, last_time, newest_time FROM " + offsets.sql()
                        + " WHERE table_name = ? AND last_offset < next_offset",
                table.name());
        return rows.stream().collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Returns how much of the topic the table holds. The table must exist. */
    Loaded loaded(Connection connection) throws SQLException {
        String latest = "SELECT max(applied_amendment) FROM " + offsets.sql() + " WHERE table_name = ?";
        return new Loaded(
                read(connection), (int) Sql.number(connection, latest, table.name()), lastRecords(connection));
    }

    /** Registers a new table, and forgets what a dropped table of this name had read. */
    void startAnew(Connection connection, TableLayout layout) throws SQLException {
        if (!Catalog.exists(connection, offsets)) {
            Sql.execute(connection, "CREATE TABLE " + offsets.sql() + """
                     (table_name text, topic_id text, partition integer, topic text NOT NULL,
                      next_offset bigint NOT NULL, format integer NOT NULL, id_column text, key_columns text[], epoch integer NOT NULL DEFAULT 0,
                     amended_partitions integer NOT NULL DEFAULT 0, applied_amendment integer NOT NULL DEFAULT 0,
                     last_offset bigint, last_time bigint, newest_time bigint, renames integer, PRIMARY KEY (table_name, topic_id, partition))""");
        }
        upgrade(connection);
        Sql.update(connection, "DELETE FROM " + offsets.sql() + " WHERE table_name = ?", table.name());
        Staging.startAnew(connection, table);
        addPartition(connection, 0);
        describe(connection, layout);
        if (Catalog.exists(connection, table.status())) {
            Sql.update(
                    connection,
                    "UPDATE " + table.status().sql()
                            + " SET complete_through = NULL, caught_up = false WHERE history = ?",
                    table.name());
        }
    }

    /** Stores what the table's readers and writers must know of its columns, in partition 0's row. */
    void describe(Connection connection, TableLayout layout) throws SQLException {
        String update = "UPDATE " + offsets.sql();
        String where = " WHERE table_name = ? AND partition = 0";
        Sql.update(
                connection,
                update + " SET id_column = ?, key_columns = ?" + where,
                layout.name(MetaColumn.VERSION_ID),
                layout.layout().key().toArray(String[]::new),
                table.name());
        if (!layout.renames().isEmpty()) {
            if (!Catalog.columns(connection, offsets).containsKey("renames")) {
                Sql.execute(connection, "ALTER TABLE " + offsets.sql() + " ADD IF NOT EXISTS renames integer");
            }
            Sql.update(
                    connection,
                    update + " SET renames = ?, format = ?" + where,
                    layout.renames().size(),
                    RENAMED_FORMAT,
                    table.name());
        }
    }

    /** Returns how many of the history's renames the table has had. */
    int renames(Connection connection) throws SQLException {
        // As JSON, since an earlier Annals made the table without this column.
        String sql = "SELECT coalesce(max((to_jsonb(o) ->> 'renames')::int), 0) FROM " + offsets.sql()
                + " o WHERE table_name = ? AND partition = 0";
        return (int) Sql.number(connection, sql, table.name());
    }

    /** Returns the table's name for version_id, which a withdrawal does not carry. Partition 0's row stores it. */
    String idColumn(Connection connection) throws SQLException {
        String sql = "SELECT id_column FROM " + offsets.sql() + " WHERE table_name = ? AND partition = 0";
        return Sql.texts(connection, sql, table.name()).get(0);
    }

    static List<String> keyColumns(Connection connection, TableName table) throws SQLException {
        return Sql.texts(
                connection,
                "SELECT unnest(key_columns) FROM " + table.offsets().sql() + " WHERE table_name = ? AND partition = 0",
                table.name());
    }

    /**
     * Moves the offsets on, and returns the epochs of the batch's partitions. Returns empty if the stored offsets are
     * not those that the batch started from.
     */
    Optional<Map<Integer, PartitionEpoch>> advance(Connection connection, Batch batch) throws SQLException {
        Map<Integer, PartitionEpoch> epochs = new TreeMap<>();
        for (Map.Entry<Integer, LastRecord> reached : batch.reached().entrySet()) {
            int partition = reached.getKey();
            if (batch.stored(partition) == 0) {
                read(connection);
                addPartition(connection, partition);
            }
            List<PartitionEpoch> moved = Sql.query(
                    connection,
                    row -> new PartitionEpoch(row.getInt(1), row.getInt(2)),
                    "UPDATE " + offsets.sql()
                            + " SET next_offset = ? WHERE table_name = ? AND topic_id = ? AND partition = ? AND next_offset = ? RETURNING epoch, applied_amendment",
                    reached.getValue().offset() + 1,
                    table.name(),
                    requireNonNull(topicId),
                    partition,
                    batch.stored(partition));
            if (moved.isEmpty()) {
                return Optional.empty();
            }
            epochs.put(partition, moved.get(0));
            store(connection, partition, reached.getValue());
        }
        return Optional.of(epochs);
    }

    /** Notes a partition's last record, unless the table has not loaded that record or knows of a later one. */
    void store(Connection connection, int partition, LastRecord last) throws SQLException {
        if (keepsLastRecords(connection)) {
            Sql.update(
                    connection,
                    "UPDATE " + offsets.sql()
                            + " SET last_offset = ?, last_time = ?, newest_time = greatest(newest_time, ?)"
                            + " WHERE table_name = ? AND partition = ? AND next_offset > ?  AND (coalesce(last_offset, -1) <= ? OR last_offset >= next_offset)",
                    last.offset(),
                    last.time(),
                    last.newest(),
                    table.name(),
                    partition,
                    last.offset(),
                    last.offset());
        }
    }

    /** Keeps the table's other writers out until the commit. The first lock covers partitions that have no row yet. */
    void lockAll(Connection connection) throws SQLException {
        Sql.texts(connection, "SELECT pg_advisory_xact_lock(hashtext('annals amendment'), hashtext(?))", table.sql());
        String lock = "SELECT partition FROM " + offsets.sql() + " WHERE table_name = ? ORDER BY partition FOR UPDATE";
        Sql.texts(connection, lock, table.name());
    }

    void beginStaging(Connection connection, int partition) throws SQLException {
        Sql.update(
                connection,
                "UPDATE " + offsets.sql() + " SET format = ? WHERE table_name = ? AND partition = ?",
                STAGING_FORMAT,
                table.name(),
                partition);
    }

    void endStaging(Connection connection) throws SQLException {
        Sql.update(
                connection,
                "UPDATE " + offsets.sql() + " SET format = ? WHERE table_name = ? AND format = ?",
                renames(connection) > 0 ? RENAMED_FORMAT : FORMAT,
                table.name(),
                STAGING_FORMAT);
    }

    /** Notes that a partition has passed a marker. */
    void pass(Connection connection, int partition, Marker marker) throws SQLException {
        Sql.update(
                connection,
                "UPDATE " + offsets.sql()
                        + " SET epoch = ?, amended_partitions = ? WHERE table_name = ? AND partition = ?",
                marker.epoch(),
                marker.partitions(),
                table.name(),
                partition);
    }

    /** Returns the amendments whose end every partition has now passed, and notes them as applied. */
    List<Integer> takeComplete(Connection connection) throws SQLException {
        List<Integer> complete = Sql.query(
                connection,
                row -> row.getInt(1),
                "SELECT generate_series(applied + 1, ended) FROM (SELECT max(applied_amendment) AS applied, min(epoch) / 2 AS ended FROM "
                        + offsets.sql()
                        + " WHERE table_name = ? HAVING count(*) >= max(amended_partitions)) AS standing",
                table.name());
        for (int amendment : complete) {
            String apply = "UPDATE " + offsets.sql() + " SET applied_amendment = ? WHERE table_name = ?";
            Sql.update(connection, apply, amendment, table.name());
        }
        return complete;
    }

    /** Sets the offsets, and the latest amendment, of a table that was filled from elsewhere than its topic. */
    void place(Connection connection, Map<Integer, Long> next, int amendment) throws SQLException {
        for (Map.Entry<Integer, Long> partition : next.entrySet()) {
            addPartition(connection, partition.getKey());
            Sql.update(
                    connection,
                    "UPDATE " + offsets.sql()
                            + " SET next_offset = ?, epoch = ?, applied_amendment = ? WHERE table_name = ? AND partition = ?",
                    partition.getValue(),
                    2 * amendment,
                    amendment,
                    table.name(),
                    partition.getKey());
        }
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
