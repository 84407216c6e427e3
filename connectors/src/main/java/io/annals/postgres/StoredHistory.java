package io.annals.postgres;

import static java.util.stream.Collectors.joining;

import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.target.Loaded;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * All that a database has of one history: its table, what stands beside that, and its rows in Annals' own tables.
 *
 * @param topicId that of the topic from which the table was loaded
 */
public record StoredHistory(Connection connection, TableName table, String topicId) {
    /** Finds the tables that were loaded from a topic of this name, in any schema that the user may read. A dropped table may have left rows. */
    public static List<StoredHistory> ofTopic(Connection connection, String topic) throws SQLException {
        List<StoredHistory> found = new ArrayList<>();
        for (String schema : Sql.texts(connection, """
                SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE relname = 'annals_offsets' AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')""")) {
            found.addAll(Sql.query(
                    connection,
                    row -> new StoredHistory(connection, new TableName(schema, row.getString(1)), row.getString(2)),
                    "SELECT DISTINCT table_name, topic_id FROM "
                            + new TableName(schema, "").offsets().sql() + " WHERE topic = ?",
                    topic));
        }
        return found;
    }

    /** Empty unless the table exists, and Annals loads it. */
    public static Optional<StoredHistory> of(Connection connection, TableName table) throws SQLException {
        return !Catalog.isHistory(connection, table)
                ? Optional.empty()
                : Optional.of(new StoredHistory(
                        connection,
                        table,
                        Sql.texts(
                                        connection,
                                        "SELECT topic_id FROM "
                                                + table.offsets().sql() + " WHERE table_name = ?",
                                        table.name())
                                .get(0)));
    }

    public Loaded loaded() throws SQLException {
        return new OffsetTable(table, "", topicId).loaded(connection);
    }

    /** How many times its columns have been renamed. */
    public int renames() throws SQLException {
        return new OffsetTable(table, "", topicId).renames(connection);
    }

    /** How many of its records its status counts as dead letters. */
    public long deadLetters() throws SQLException {
        return hasStatus()
                ? Sql.number(
                        connection,
                        "SELECT dead_letters FROM " + table.status().sql() + " WHERE history = ?",
                        table.name())
                : 0;
    }

    /**
     * Has the table, with its status and incidents, go on from another topic, which holds its rows up to these offsets and through this amendment.
     *
     * @param before what the table had loaded when its rows were read
     */
    public void continueFrom(
            Loaded before, TableLayout layout, String topic, String otherId, Map<Integer, Long> next, int amendment)
            throws SQLException {
        OffsetTable offsets = new OffsetTable(table, topic, otherId);
        offsets.lockAll(connection);
        if (!loaded().next().equals(before.next())) {
            throw WriteRefused.forGood(
                    table
                            + " is still being loaded from its former topic. Stop whatever writes it, and run the command again");
        }
        offsets.startAnew(connection, layout);
        offsets.place(connection, next, amendment);
        if (hasStatus()) {
            Sql.update(
                    connection,
                    "UPDATE " + table.status().sql() + " SET topic_id = ? WHERE history = ?",
                    otherId,
                    table.name());
        }
    }

    /** Returns the table with its side tables, or nothing if it does not exist. */
    public static List<TableName> tables(Connection connection, TableName table) throws SQLException {
        return Catalog.isHistory(connection, table)
                ? Stream.concat(Stream.of(table), new SideTables(connection, table).names().stream())
                        .toList()
                : List.of();
    }

    /** Returns the bytes of the table and its side tables, indexes included. */
    public static long bytes(Connection connection, TableName table) throws SQLException {
        String[] names = tables(connection, table).stream().map(TableName::sql).toArray(String[]::new);
        return Sql.number(
                connection,
                "SELECT coalesce(sum(pg_total_relation_size(to_regclass(name))), 0)::bigint FROM unnest(?::text[]) name",
                (Object) names);
    }

    public boolean hasStatus() throws SQLException {
        return Catalog.exists(connection, table.status())
                && Sql.isTrue(
                        connection, "SELECT true FROM " + table.status().sql() + " WHERE history = ?", table.name());
    }

    /** Removes its status. Its incidents stay, since they tell how far to trust the table. */
    public void dropStatus() throws SQLException {
        forget(table.status(), "history");
    }

    /** Drops all of it. PostgreSQL refuses while something of the user's depends on it. */
    public void drop() throws SQLException {
        dropTables(connection, table);
        dropStatus();
        forget(table.incidents(), "history");
        forget(table.recovery(), "history");
        forget(Staging.beside(table), "table_name");
        StagedRows.dropAll(connection, table);
        forget(table.offsets(), "table_name");
    }

    static void dropTables(Connection connection, TableName table) throws SQLException {
        List<TableName> tables = tables(connection, table);
        if (!tables.isEmpty()) {
            String function = HistoryViews.function(table).sql();
            Sql.execute(
                    connection,
                    "DROP FUNCTION IF EXISTS " + function + "(timestamptz), " + function + "(timestamptz, timestamptz)"
                            + "; DROP VIEW IF EXISTS " + list(new HistoryViews(table).names()) + "; DROP TABLE "
                            + list(tables));
        }
    }

    private static String list(Collection<TableName> names) {
        return names.stream().map(TableName::sql).collect(joining(", "));
    }

    private void forget(TableName own, String column) throws SQLException {
        if (Catalog.exists(connection, own)) {
            Sql.update(connection, "DELETE FROM " + own.sql() + " WHERE " + column + " = ?", table.name());
        }
    }
}
