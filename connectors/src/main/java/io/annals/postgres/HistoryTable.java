package io.annals.postgres;

import static java.util.Objects.requireNonNull;

import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.MetaColumn;
import io.annals.schema.PgText;
import io.annals.schema.TableLayout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Makes a history's table with the views and the function beside it, and keeps its columns wide enough. */
final class HistoryTable {
    private final TableName table;
    private final Consumer<String> notices;
    private final Set<String> textInUse = new HashSet<>();

    HistoryTable(TableName table, Consumer<String> notices) {
        this.table = table;
        this.notices = notices;
    }

    void create(Connection connection, TableLayout layout, Map<String, ColumnType> wanted) throws SQLException {
        List<String> columns = new ArrayList<>();
        wanted.keySet().stream()
                .sorted(Comparator.comparing(layout.meta()::containsValue))
                .forEach(name -> columns.add(
                        Sql.name(name) + " " + requireNonNull(wanted.get(name)).sql()));
        columns.add(meta(layout, MetaColumn.LOADED_AT) + " timestamptz NOT NULL DEFAULT now()");
        Sql.execute(
                connection,
                "CREATE TABLE " + table.sql() + " (" + String.join(", ", columns) + ", PRIMARY KEY ("
                        + Sql.names(layout.identity()) + "))");

        String to = meta(layout, MetaColumn.VALID_TO);
        String open = to + " IS NULL"
                + (layout.validToCurrent() == null
                        ? ""
                        : " OR " + to + " = " + Sql.literal(PgText.of(layout.validToCurrent())));
        Sql.execute(
                connection,
                "CREATE UNIQUE INDEX ON " + table.sql() + " ("
                        + Sql.names(layout.layout().key()) + ") WHERE " + open);

        for (Map.Entry<TableName, String> view : views(layout).entrySet()) {
            Sql.execute(connection, "CREATE VIEW " + view.getKey().sql() + " AS " + view.getValue());
        }
        // One plain SELECT, so that the planner inlines it and a key's filter reaches the index.
        String asOf = "SELECT * FROM " + table.sql() + " WHERE NOT " + meta(layout, MetaColumn.IS_DELETED) + " AND "
                + meta(layout, MetaColumn.VALID_FROM) + " <= $1 AND (" + open + " OR " + to + " > $1)";
        Sql.execute(
                connection,
                "CREATE FUNCTION " + table.beside("_as_of").sql() + "(timestamptz) RETURNS SETOF " + table.sql()
                        + " LANGUAGE sql STABLE PARALLEL SAFE AS " + Sql.literal(asOf));
    }

    private Map<TableName, String> views(TableLayout layout) {
        String rows = "SELECT * FROM " + table.sql() + " WHERE ";
        return Map.of(
                table.beside("_current"), rows + meta(layout, MetaColumn.IS_CURRENT),
                table.beside("_versions"),
                        rows + "NOT " + meta(layout, MetaColumn.IS_DELETED) + " AND "
                                + meta(layout, MetaColumn.VALID_TO) + " IS DISTINCT FROM "
                                + meta(layout, MetaColumn.VALID_FROM));
    }

    private static String meta(TableLayout layout, MetaColumn column) {
        return Sql.name(layout.name(column));
    }

    void describe(Connection connection, String description) throws SQLException {
        if (Sql.isTrue(
                connection,
                "SELECT obj_description(?::regclass, 'pg_class') IS DISTINCT FROM ?",
                table.sql(),
                description)) {
            Sql.execute(connection, "COMMENT ON TABLE " + table.sql() + " IS " + Sql.literal(description));
        }
    }

    /** The types that the table has for these columns; those that it lacks are left out. */
    Map<String, ColumnType> types(Connection connection, Set<String> columns) throws SQLException {
        Map<String, ColumnType> types = new HashMap<>();
        for (Map.Entry<String, String> column : Sql.query(
                connection,
                row -> Map.entry(row.getString(1), row.getString(2)),
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped",
                table.sql())) {
            if (columns.contains(column.getKey())) {
                types.put(
                        column.getKey(),
                        ColumnType.parse(column.getValue())
                                .orElseThrow(() -> WriteRefused.forNow(
                                        "column " + column.getKey() + " of " + table + " has been changed to "
                                                + column.getValue() + ", which Annals cannot write. Change it back")));
            }
        }
        return types;
    }

    /** The columns to add or widen, with their new types. */
    Map<String, ColumnType> changes(
            Connection connection, Map<String, ColumnType> present, Map<String, ColumnType> wanted)
            throws SQLException {
        Map<String, ColumnType> changes = new LinkedHashMap<>();
        for (Map.Entry<String, ColumnType> column : wanted.entrySet()) {
            ColumnType has = present.get(column.getKey());
            ColumnType needs = column.getValue();
            if (has != null && (needs.is(Kind.UNKNOWN) || has.equals(needs))) {
                continue;
            }
            ColumnType next =
                    has == null || isUnusedText(connection, column.getKey(), has, needs) ? needs : has.widen(needs);
            if (has == null || !next.sql().equals(has.sql())) {
                changes.put(column.getKey(), next);
            }
        }
        return changes;
    }

    /** A column whose type was not known, because it had only NULLs, is text until its first value comes. */
    private boolean isUnusedText(Connection connection, String column, ColumnType has, ColumnType needs)
            throws SQLException {
        if (has.kind() != Kind.TEXT || (has.array() && !needs.array()) || textInUse.contains(column)) {
            return false;
        }
        String used = has.array()
                ? "cardinality(array_remove(" + Sql.name(column) + ", NULL)) > 0"
                : Sql.name(column) + " IS NOT NULL";
        if (Sql.isTrue(connection, "SELECT EXISTS (SELECT FROM " + table.sql() + " WHERE " + used + ")")) {
            textInUse.add(column);
        }
        return !textInUse.contains(column);
    }

    /** Alters the table and commits. */
    void alter(Connection connection, TableLayout layout, Map<String, ColumnType> wanted) throws SQLException {
        Sql.execute(connection, "LOCK TABLE " + table.sql());
        Map<String, ColumnType> present = types(connection, wanted.keySet());
        List<String> done = new ArrayList<>();
        for (Map.Entry<String, ColumnType> change :
                changes(connection, present, wanted).entrySet()) {
            ColumnType old = present.get(change.getKey());
            if (old == null) {
                Sql.execute(
                        connection,
                        "ALTER TABLE " + table.sql() + " ADD COLUMN " + Sql.name(change.getKey()) + " "
                                + change.getValue().sql());
                done.add("added the column " + change.getKey() + " to " + table);
            } else {
                done.add(retype(
                        connection,
                        change.getKey(),
                        old,
                        change.getValue(),
                        views(layout).keySet()));
            }
        }
        for (Map.Entry<TableName, String> view : views(layout).entrySet()) {
            // Replacing a view resets its options, such as security_invoker.
            List<String> options = Sql.texts(
                    connection,
                    "SELECT unnest(reloptions) FROM pg_class WHERE oid = to_regclass(?)",
                    view.getKey().sql());
            Sql.execute(
                    connection,
                    "CREATE OR REPLACE VIEW " + view.getKey().sql()
                            + (options.isEmpty() ? "" : " WITH (" + String.join(", ", options) + ")") + " AS "
                            + view.getValue());
        }
        connection.commit();
        done.forEach(notices);
    }

    private String retype(Connection connection, String column, ColumnType old, ColumnType type, Set<TableName> ours)
            throws SQLException {
        DependentViews views = DependentViews.on(connection, table, column);
        List<String> theirs = views.names().stream()
                .filter(name -> !ours.contains(name))
                .map(TableName::toString)
                .toList();
        // A float cast straight to numeric would lose its last digits.
        String through =
                old.kind().isFloat() && type.kind() == Kind.NUMERIC ? (old.array() ? "::text[]" : "::text") : "";
        try {
            views.drop(connection);
            Sql.execute(
                    connection,
                    "ALTER TABLE " + table.sql() + " ALTER COLUMN " + Sql.name(column) + " TYPE " + type.sql()
                            + " USING " + Sql.name(column) + through + "::" + type.sql());
            views.restore(connection);
        } catch (SQLException blocked) {
            if (Sql.isPassing(blocked)) {
                throw blocked;
            }
            throw WriteRefused.forNow("column " + column + " of " + table + " must change from " + old + " to " + type
                    + ", and something depends on it: "
                    + String.valueOf(blocked.getMessage()).strip() + ". Drop "
                    + (theirs.isEmpty() ? "that" : String.join(", ", theirs))
                    + " and make it again once the column has changed");
        }
        return "changed the column " + column + " of " + table + " from " + old + " to " + type
                + (type.kind() == Kind.TEXT ? ", the only type that holds both its old and its new values" : "")
                + (type.kind() == Kind.TIMESTAMPTZ && old.kind().isMoment() ? ", reading its old values as UTC" : "")
                + (theirs.isEmpty() ? "" : ", and made these views again: " + String.join(", ", theirs));
    }
}
