package io.annals.postgres;

import io.annals.schema.ColumnType;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.schema.table.TableRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;

/** Writes a whole history to a table in one transaction, and indexes it last. Closing it without a commit leaves the database as it was. */
public final class TableFill implements AutoCloseable {
    private static final int BATCH = 5000;

    private final Connection connection;
    private final TableName name;
    private final HistoryTable table;
    private final Consumer<String> notices;
    private final TableLayout layout;
    private final Map<String, ColumnType> wanted;
    private final List<TableRow> rows = new ArrayList<>();
    private Map<String, ColumnType> types = Map.of();

    /** Takes the layouts of all rows to come, of which there must be at least one. */
    public TableFill(DataSource database, TableName name, List<TableLayout> layouts, Consumer<String> notices)
            throws SQLException {
        this.name = name;
        this.notices = notices;
        table = new HistoryTable(name);
        layout = layouts.get(0);
        wanted = HistoryTable.wanted(layouts);
        connection = database.getConnection();
        connection.setAutoCommit(false);
    }

    /** Starts with a new table. */
    public void create() throws SQLException {
        begin();
        table.createBare(connection, layout, wanted);
        types = table.types(connection, wanted.keySet());
    }

    /**
     * Starts with a dbt snapshot, which must still have this fingerprint. The table is emptied and not replaced, so
     * that its views and grants stay.
     *
     * @return the table that keeps a copy of dbt's rows
     */
    public TableName takeOver(String fingerprint) throws SQLException {
        begin();
        Sql.execute(connection, "LOCK TABLE " + name.sql());
        if (!fingerprint(connection, name).equals(fingerprint)) {
            throw WriteRefused.forGood(
                    name + " has changed since it was read. Stop dbt from running this snapshot, then adopt it again");
        }
        TableName copy = Catalog.unusedBeside(connection, name, "_dbt");
        Sql.execute(connection, "CREATE TABLE " + copy.sql() + " AS TABLE " + name.sql());
        SideTables.mark(connection, copy, name);
        Sql.execute(connection, "DELETE FROM " + name.sql());
        table.takeOver(connection, layout, wanted).forEach(notices);
        types = table.types(connection, wanted.keySet());
        return copy;
    }

    private void begin() throws SQLException {
        Sql.execute(
                connection,
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0; SET LOCAL TimeZone = 'UTC'");
        Catalog.claimSchema(connection, name);
    }

    /** Returns a fingerprint of the table, which changes when any of its rows does. */
    public static String fingerprint(Connection connection, TableName table) throws SQLException {
        String sql = "SELECT count(*) || ' ' || coalesce(sum(hashtextextended(ctid || ' ' || xmin, 0)), 0) FROM ";
        return Sql.texts(connection, sql + table.sql()).get(0);
    }

    public void add(TableRow row) throws SQLException {
        rows.add(row);
        if (rows.size() == BATCH) {
            flush();
        }
    }

    private void flush() throws SQLException {
        RowChanges.insert(connection, name, types, rows);
        rows.clear();
    }

    /** Notes that the table holds this history topic up to these offsets, and through this amendment. */
    public void continueFrom(String topic, String topicId, Map<Integer, Long> next, int amendment) throws SQLException {
        OffsetTable offsets = new OffsetTable(name, topic, topicId);
        offsets.startAnew(connection, layout);
        offsets.place(connection, next, amendment);
    }

    public void commit() throws SQLException {
        flush();
        table.complete(connection, layout);
        connection.commit();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
