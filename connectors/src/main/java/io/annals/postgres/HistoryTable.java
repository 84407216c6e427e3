package io.annals.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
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
import java.util.stream.Stream;

/** Makes a history's table with its indexes and views, and keeps its columns wide enough. */
final class HistoryTable {
    private static final String ADDED = "added the column ";

    private final TableName table;
    private final HistoryViews views;

    /** The text columns that are known to hold a value, so that they need not be scanned again. */
    private final Set<String> textInUse = new HashSet<>();

    HistoryTable(TableName table) {
        this.table = table;
        views = new HistoryViews(table);
    }

    /** Returns the columns, with their types, that rows of these layouts need. */
    static Map<String, ColumnType> wanted(List<TableLayout> layouts) {
        return Layout.widest(layouts.stream().map(TableLayout::layout).toList());
    }

    void create(Connection connection, TableLayout layout, Map<String, ColumnType> wanted) throws SQLException {
        Sql.executeAll(connection, definition(layout, wanted));
    }

    /** Returns the statements that make a new table. */
    List<String> definition(TableLayout layout, Map<String, ColumnType> wanted) {
        return Stream.concat(Stream.of(creation(layout, wanted)), keysAndViews(layout, false, false).stream())
                .toList();
    }

    /** Makes a new table without its indexes and views, which {@link #complete} adds once it has its rows. */
    void createBare(Connection connection, TableLayout layout, Map<String, ColumnType> wanted) throws SQLException {
        Sql.execute(connection, creation(layout, wanted));
    }

    private String creation(TableLayout layout, Map<String, ColumnType> wanted) {
        String columns = wanted.keySet().stream()
                .sorted(Comparator.comparing(layout.meta()::containsValue))
                .map(name -> "\n    " + Sql.name(name) + " "
                        + requireNonNull(wanted.get(name)).sql())
                .collect(joining(","));
        return "CREATE TABLE " + table.sql() + " (" + columns + ")";
    }

    /** Gives an emptied dbt snapshot a history's columns. Returns a notice of each changed type. */
    List<String> takeOver(Connection connection, TableLayout layout, Map<String, ColumnType> wanted)
            throws SQLException {
        // The table had values before it was emptied, so its text columns are text for good.
        textInUse.addAll(wanted.keySet());
        return widen(connection, layout, wanted).stream()
                .filter(notice -> !notice.startsWith(ADDED))
                .toList();
    }

    /** Adds loaded_at, the indexes and the views to a table that is bare or has been taken over. */
    void complete(Connection connection, TableLayout layout) throws SQLException {
        boolean hasKey = Sql.isTrue(
                connection, "SELECT true FROM pg_index WHERE indrelid = ?::regclass AND indisprimary", table.sql());
        Sql.executeAll(connection, keysAndViews(layout, hasKey, views.isZoneless(connection, layout)));
    }

    private List<String> keysAndViews(TableLayout layout, boolean hasKey, boolean zoneless) {
        List<String> statements = new ArrayList<>();
        statements.add("ALTER TABLE " + table.sql() + " ADD COLUMN " + HistoryViews.meta(layout, MetaColumn.LOADED_AT)
                + " timestamptz NOT NULL DEFAULT now(), ADD " + (hasKey ? "UNIQUE" : "PRIMARY KEY") + " ("
                + Sql.names(layout.identity()) + ")");
        statements.add("CREATE UNIQUE INDEX ON " + table.sql() + " ("
                + Sql.names(layout.layout().key()) + ") WHERE " + HistoryViews.isOpen(layout));
        // With its end first, each row that is written goes to one of two edges of the index, which is cheapest.
        statements.add("CREATE INDEX ON " + table.sql() + " (" + HistoryViews.meta(layout, MetaColumn.VALID_TO) + ", "
                + HistoryViews.meta(layout, MetaColumn.VALID_FROM) + ")");
        if (layout.byValidTime()) {
            statements.add(createIdIndex(layout));
        }
        statements.addAll(views.definition(layout, zoneless));
        return statements;
    }

    /**
     * Indexes version_id, the only thing that a withdrawal names. A history in log order goes without: it has
     * withdrawals only in amendments, and the index would slow every load.
     */
    private String createIdIndex(TableLayout layout) {
        return "CREATE INDEX " + Sql.name(idIndex(table).name()) + " ON " + table.sql() + " ("
                + HistoryViews.meta(layout, MetaColumn.VERSION_ID) + ")";
    }

    boolean lacksIdIndex(Connection connection, TableLayout layout) throws SQLException {
        return layout.byValidTime() && !Catalog.exists(connection, idIndex(table));
    }

    static TableName idIndex(TableName table) {
        return table.beside("_by_version_id");
    }

    void describe(Connection connection, String description) throws SQLException {
        String differs = "SELECT obj_description(?::regclass, 'pg_class') IS DISTINCT FROM ?";
        if (Sql.isTrue(connection, differs, table.sql(), description)) {
            Sql.execute(connection, "COMMENT ON TABLE " + table.sql() + " IS " + Sql.literal(description));
        }
    }

    /** Returns the table's types for these columns, leaving out the columns that it lacks. */
    Map<String, ColumnType> types(Connection connection, Set<String> columns) throws SQLException {
        Map<String, ColumnType> types = new HashMap<>();
        for (Map.Entry<String, String> column :
                Catalog.columns(connection, table).entrySet()) {
            String name = column.getKey();
            if (columns.contains(name)) {
                ColumnType type = ColumnType.parse(column.getValue())
                        .orElseThrow(
                                () -> WriteRefused.forNow("column " + name + " of " + table + " has been changed to "
                                        + column.getValue() + ", which Annals cannot write. Change it back"));
                types.put(name, type);
            }
        }
        return types;
    }

    /** Returns the columns to add or widen, with their new types. */
    Map<String, ColumnType> changes(
            Connection connection, TableLayout layout, Map<String, ColumnType> present, Map<String, ColumnType> wanted)
            throws SQLException {
        Map<String, ColumnType> changes = new LinkedHashMap<>();
        for (Map.Entry<String, ColumnType> column : wanted.entrySet()) {
            ColumnType current = present.get(column.getKey());
            ColumnType needed = column.getValue();
            // An adopted table's meta columns keep dbt's types.
            if (current != null
                    && (needed.is(Kind.UNKNOWN)
                            || current.equals(needed)
                            || layout.meta().containsValue(column.getKey()))) {
                continue;
            }
            ColumnType next = current == null || isUnusedText(connection, column.getKey(), current, needed)
                    ? needed
                    : current.widen(needed);
            if (current == null || !next.sql().equals(current.sql())) {
                changes.put(column.getKey(), next);
            }
        }
        return changes;
    }

    /** Returns the source's columns that would become text if they were widened, with their wanted types. */
    Map<String, ColumnType> otherTypes(Connection connection, TableLayout layout, Map<String, ColumnType> wanted)
            throws SQLException {
        Map<String, ColumnType> other = new LinkedHashMap<>();
        types(connection, wanted.keySet()).forEach((name, current) -> {
            ColumnType needed = requireNonNull(wanted.get(name));
            if (!layout.meta().containsValue(name)
                    && current.widen(needed).kind() == Kind.TEXT
                    && Stream.of(current, needed)
                            .noneMatch(type -> type.kind() == Kind.TEXT || type.kind() == Kind.UNKNOWN)) {
                other.put(name, needed);
            }
        });
        return other;
    }

    /** Gives a table that has no row the {@link #otherTypes}. Returns a notice of each. */
    List<String> takeTypes(Connection connection, TableLayout layout, Map<String, ColumnType> wanted)
            throws SQLException {
        List<String> notices = new ArrayList<>();
        for (Map.Entry<String, ColumnType> column :
                otherTypes(connection, layout, wanted).entrySet()) {
            // By way of text, to and from which every type can be cast.
            ColumnType text = ColumnType.of(Kind.TEXT);
            retype(connection, column.getKey(), text, text);
            retype(connection, column.getKey(), text, column.getValue());
            notices.add("changed the column " + column.getKey() + " of " + table + " to " + column.getValue()
                    + ", as its first rows have it");
        }
        return notices;
    }

    /** Whether the column is text only because it has had nothing but NULLs. Its first value decides its type. */
    private boolean isUnusedText(Connection connection, String column, ColumnType current, ColumnType needed)
            throws SQLException {
        if (current.kind() != Kind.TEXT || (current.array() && !needed.array()) || textInUse.contains(column)) {
            return false;
        }
        String used = current.array()
                ? "cardinality(array_remove(" + Sql.name(column) + ", NULL)) > 0"
                : Sql.name(column) + " IS NOT NULL";
        if (Sql.isTrue(connection, "SELECT EXISTS (SELECT FROM " + table.sql() + " WHERE " + used + ")")) {
            textInUse.add(column);
        }
        return !textInUse.contains(column);
    }

    private List<String> widen(Connection connection, TableLayout layout, Map<String, ColumnType> wanted)
            throws SQLException {
        Map<String, ColumnType> present = types(connection, wanted.keySet());
        List<String> notices = new ArrayList<>();
        for (Map.Entry<String, ColumnType> change :
                changes(connection, layout, present, wanted).entrySet()) {
            ColumnType old = present.get(change.getKey());
            if (old == null) {
                String definition =
                        Sql.name(change.getKey()) + " " + change.getValue().sql();
                Sql.execute(connection, "ALTER TABLE " + table.sql() + " ADD COLUMN " + definition);
                notices.add(ADDED + change.getKey() + " to " + table);
            } else {
                notices.add(retype(connection, change.getKey(), old, change.getValue()));
            }
        }
        return notices;
    }

    /** Adds and widens columns, and updates the views, of a table that is locked. Returns a notice of each change. */
    List<String> alter(Connection connection, TableLayout layout, Map<String, ColumnType> wanted) throws SQLException {

        List<String> notices = widen(connection, layout, wanted);
        if (lacksIdIndex(connection, layout)) {
            Sql.execute(connection, createIdIndex(layout));
        }
        views.replace(connection, layout);
        return notices;
    }

    private String retype(Connection connection, String column, ColumnType old, ColumnType type) throws SQLException {
        return DimensionViews.giveWay(
                connection,
                table,
                column,
                "the column " + column + " of " + table + " has changed from " + old + " to " + type,
                () -> retypeUnderViews(connection, column, old, type));
    }

    private String retypeUnderViews(Connection connection, String column, ColumnType old, ColumnType type)
            throws SQLException {
        DependentViews dependent = DependentViews.on(connection, table, column);
        List<String> usersViews = dependent.names().stream()
                .filter(name -> !views.names().contains(name))
                .map(TableName::toString)
                .toList();

        try {
            dependent.drop(connection);
            Sql.execute(
                    connection,
                    "ALTER TABLE " + table.sql() + " ALTER COLUMN " + Sql.name(column) + " TYPE " + type.sql()
                            + " USING " + cast(column, old, type.sql()));
            dependent.restore(connection);
        } catch (SQLException blocked) {
            if (Sql.isTransient(blocked)) {
                throw blocked;
            }
            throw WriteRefused.forNow("column " + column + " of " + table + " must change from " + old + " to " + type
                    + ", and something depends on it: "
                    + String.valueOf(blocked.getMessage()).strip() + ". Drop "
                    + (usersViews.isEmpty() ? "that" : String.join(", ", usersViews))
                    + " and make it again once the column has changed");
        }
        return "changed the column " + column + " of " + table + " from " + old + " to " + type
                + (type.kind() == Kind.TEXT ? ", the only type that holds both its old and its new values" : "")
                + (type.kind() == Kind.TIMESTAMPTZ && old.kind().isMoment() ? ", reading its old values as UTC" : "")
                + (usersViews.isEmpty() ? "" : ", and made these views again: " + String.join(", ", usersViews));
    }

    /** Returns the SQL for a column's value in a wider type. */
    static String cast(String column, ColumnType old, String type) {
        // A float cast straight to numeric would lose its last digits.
        String viaText =
                old.kind().isFloat() && type.startsWith("numeric") ? (old.array() ? "::text[]" : "::text") : "";
        return Sql.name(column) + viaText + "::" + type;
    }
}
