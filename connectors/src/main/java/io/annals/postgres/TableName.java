package io.annals.postgres;

import io.annals.schema.Names;
import io.annals.schema.TableLayout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

public record TableName(String schema, String name) {
    static final String REPLACED = "_replaced_";

    public String sql() {
        return Sql.name(schema) + "." + Sql.name(name);
    }

    /** An object beside the table, named after it. */
    TableName beside(String suffix) {
        return new TableName(schema, Names.fit(name, suffix));
    }

    /** Its columns in order, with their types as PostgreSQL spells them. */
    public Map<String, String> columns(Connection connection) throws SQLException {
        return HistoryTable.columns(connection, this, "true");
    }

    /** One beside it that does not exist yet. */
    TableName unusedBeside(Connection connection, String suffix) throws SQLException {
        TableName unused = beside(suffix);
        for (int count = 2; unused.exists(connection); count++) {
            unused = beside(suffix + "_" + count);
        }
        return unused;
    }

    /** Asks the catalog itself: to_regclass answers from a cache, which waiting for an advisory lock does not refresh. */
    public boolean exists(Connection connection) throws SQLException {
        return Sql.isTrue(
                connection,
                "SELECT true FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ?::name AND relname = ?::name",
                schema,
                name);
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }

    /** Where the rows are kept that an amendment has replaced, unless that name was taken. */
    public TableName replaced(int amendment) {
        return beside(REPLACED + amendment);
    }

    /** The statements that would make it, for rows of these layouts. */
    public List<String> definition(List<TableLayout> layouts) {
        return new HistoryTable(this).definition(layouts.get(0), HistoryTable.wanted(layouts));
    }

    /** The table that says how far each history of the schema is complete. */
    public TableName status() {
        return new TableName(schema, "annals_status");
    }

    /** The table that says where they are doubtful. */
    public TableName incidents() {
        return new TableName(schema, "annals_incidents");
    }

    /** Keeps others from making tables in the schema until the commit, and makes it if it is missing. */
    public void claimSchema(Connection connection) throws SQLException {
        Sql.texts(connection, "SELECT pg_advisory_xact_lock(hashtext('annals'), hashtext(?))", schema);
        // IF NOT EXISTS would need the right to create schemas even where it exists.
        if (!Sql.isTrue(connection, "SELECT true FROM pg_namespace WHERE nspname = ?", schema)) {
            Sql.execute(connection, "CREATE SCHEMA " + Sql.name(schema));
        }
    }

    /** Whether it exists, and Annals loads it. */
    public boolean isHistory(Connection connection) throws SQLException {
        return exists(connection) && OffsetTable.knows(connection, this);
    }
}
