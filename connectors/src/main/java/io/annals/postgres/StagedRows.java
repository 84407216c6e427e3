package io.annals.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Row;
import io.annals.schema.table.TableName;
import io.annals.target.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table with the rows that one partition has sent for an amendment, in one layout and in the history's own types. It
 * is never altered: rows of other columns or types go to another.
 */
record StagedRows(TableName name) {
    /** A record with its epoch, and whether its row takes the place of one that is to be kept. */
    record Staged(Batch.Item item, int epoch, boolean replaces) {}

    private static final List<Column> OWN = List.of(
            new Column("annals: epoch", ColumnType.of(Kind.INTEGER)),
            new Column("annals: offset", ColumnType.of(Kind.BIGINT)),
            new Column("annals: replaces", ColumnType.of(Kind.BOOLEAN)));

    private static final int HASH_LENGTH = 12;

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8))
                .toString()
                .replace("-", "")
                .substring(0, HASH_LENGTH);
    }

    private static String prefix(TableName history) {
        return "annals_staged_" + hash(history.name()) + "_";
    }

    /** Returns those of the history's amendments up to this one. */
    static List<StagedRows> upTo(Connection connection, TableName history, int amendment) throws SQLException {
        return Sql.texts(connection, """
                        SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                        WHERE nspname = ?::name AND relkind = 'r' AND substring(relname FROM ?)::int <= ? ORDER BY relname""", history.schema(), "^" + prefix(history) + "(\\d+)_", amendment).stream()
                .map(name -> new StagedRows(new TableName(history.schema(), name)))
                .toList();
    }

    static void dropAll(Connection connection, TableName history) throws SQLException {
        for (StagedRows each : upTo(connection, history, Integer.MAX_VALUE)) {
            each.drop(connection);
        }
    }

    /** Adds rows of one amendment, partition and layout. The partition's offsets must be locked, so that no other writer makes their table meanwhile. */
    static void add(Connection connection, TableName history, Map<String, ColumnType> types, List<Staged> rows)
            throws SQLException {
        Staged first = rows.get(0);
        Layout layout = new Layout(
                Stream.concat(first.item.table().layout().columns().stream(), OWN.stream())
                        .toList(),
                List.of());
        Map<String, ColumnType> all = new HashMap<>(types);
        OWN.forEach(column -> all.put(column.name(), column.type()));
        String columns = layout.names().stream()
                .map(name ->
                        Sql.name(name) + " " + requireNonNull(all.get(name)).sql())
                .collect(joining(", "));
        TableName table = new TableName(
                history.schema(),
                prefix(history) + Staging.amendment(first.epoch) + "_" + first.item.partition() + "_" + hash(columns));
        if (!Catalog.exists(connection, table)) {
            Sql.execute(
                    connection, "CREATE TABLE " + table.sql() + " (" + columns + ") WITH (autovacuum_enabled = false)");
        }
        BinaryCopy.copy(
                connection,
                table,
                all,
                layout,
                rows.stream().map(each -> row(each, layout, types)).iterator());
    }

    private static Row row(Staged staged, Layout layout, Map<String, ColumnType> types) {
        Row version = AdoptedForm.of(staged.item.row(), types);
        @Nullable Object[] values = version.copyOfValues(layout.columns().size());
        values[version.size()] = (long) staged.epoch;
        values[version.size() + 1] = staged.item.offset();
        values[version.size() + 2] = staged.replaces;
        return new Row(layout, values);
    }

    /** Returns a query for each row's id, epoch and offset, and whether it replaces. */
    String records(String idColumn) {
        return "SELECT " + Sql.name(idColumn) + "::text, "
                + Sql.names(OWN.stream().map(Column::name).toList());
    }

    void analyze(Connection connection, String idColumn) throws SQLException {
        Sql.execute(
                connection,
                "ANALYZE " + name.sql() + " ("
                        + Sql.names(List.of(idColumn, OWN.get(2).name())) + ")");
    }

    /** Returns an expression for each of the history's columns that these rows have, which gives it today's type. */
    Map<String, String> values(Connection connection, Map<String, String> historyTypes) throws SQLException {
        Map<String, String> values = new LinkedHashMap<>();
        Catalog.columns(connection, name).forEach((column, type) -> {
            String wanted = historyTypes.get(column);
            if (wanted != null) {
                values.put(
                        column, HistoryTable.cast(column, ColumnType.parse(type).orElseThrow(), wanted));
            }
        });
        return values;
    }

    void drop(Connection connection) throws SQLException {
        Sql.execute(connection, "DROP TABLE " + name.sql());
    }
}
