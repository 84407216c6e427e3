package io.annals.postgres;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Row;
import io.annals.schema.table.Action;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.schema.topic.EncodedRow;
import io.annals.schema.topic.HistoryRecord;
import io.annals.target.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Holds the records of a partition that has passed an amendment's beginning, until every partition has passed its end.
 * Then they reach the table at once, so that a reader sees the history before or after, and never a mix.
 *
 * <p>Rows wait in {@link StagedRows}, and withdrawals in annals_staged. An earlier Annals kept its rows there too, as cells.
 */
final class Staging {
    private static final Layout LAYOUT = new Layout(
            List.of(
                    new Column("table_name", ColumnType.of(Kind.TEXT)),
                    new Column("epoch", ColumnType.of(Kind.INTEGER)),
                    new Column("record_offset", ColumnType.of(Kind.BIGINT)),
                    new Column("version_id", ColumnType.of(Kind.TEXT)),
                    new Column("replaces", ColumnType.of(Kind.BOOLEAN)),
                    new Column("erases", ColumnType.of(Kind.BOOLEAN)),
                    new Column("cells", ColumnType.of(Kind.JSONB))),
            List.of());

    /** These statements touch much of the table, unlike a batch's. */
    private static final String SETTINGS =
            "RESET enable_hashjoin; RESET enable_mergejoin; RESET enable_seqscan; SET LOCAL work_mem = '64MB'";

    private record Group(int amendment, int partition, TableLayout layout) {}

    private final TableName table;
    private final TableName staged;
    private final Map<String, ColumnType> types;
    private final List<Row> withdrawals = new ArrayList<>();
    private final Map<Group, List<StagedRows.Staged>> rows = new LinkedHashMap<>();

    Staging(TableName table, Map<String, ColumnType> types) {
        this.table = table;
        this.types = types;
        staged = beside(table);
    }

    static TableName beside(TableName table) {
        return new TableName(table.schema(), "annals_staged");
    }

    /** Forgets what was staged for a dropped table of this name. */
    static void startAnew(Connection connection, TableName table) throws SQLException {
        TableName staged = beside(table);
        if (!Catalog.exists(connection, staged)) {
            Sql.execute(
                    connection,
                    "CREATE TABLE " + staged.sql()
                            + LAYOUT.columns().stream()
                                    .map(column ->
                                            column.name() + " " + column.type().sql())
                                    .collect(joining(", ", " (", ")")));
        }
        Sql.update(connection, "DELETE FROM " + staged.sql() + " WHERE table_name = ?", table.name());
        StagedRows.dropAll(connection, table);
    }

    /** Forgets the staged rows, which a rename is about to replace. Withdrawals stay. */
    static void dropRows(Connection connection, TableName table) throws SQLException {
        Sql.update(
                connection,
                "DELETE FROM " + beside(table).sql() + " WHERE table_name = ? AND cells IS NOT NULL",
                table.name());
        StagedRows.dropAll(connection, table);
    }

    /** The number of the amendment with which the records of this epoch reach the table. */
    static int amendment(int epoch) {
        return (epoch + 1) / 2;
    }

    void add(int epoch, Batch.Item item) {
        HistoryRecord<EncodedRow> record = item.record();
        boolean erases = record.action() == Action.ERASE;
        boolean replaces = epoch % 2 == 1
                && !erases
                && record.action() != Action.PRUNE
                && (record.row() == null || record.action() == Action.REVISE);
        if (record.row() == null) {
            withdrawals.add(new Row(LAYOUT, new @Nullable Object[] {
                table.name(), (long) epoch, item.offset(), record.versionId(), replaces, erases, null
            }));
        } else {
            rows.computeIfAbsent(
                            new Group(amendment(epoch), item.partition(), item.table()), unused -> new ArrayList<>())
                    .add(new StagedRows.Staged(item, epoch, replaces));
        }
    }

    void write(Connection connection, OffsetTable offsets) throws SQLException {
        if (!withdrawals.isEmpty()) {
            BinaryCopy.copy(
                    connection,
                    staged,
                    LAYOUT.columns().stream().collect(toMap(Column::name, Column::type)),
                    LAYOUT,
                    withdrawals.iterator());
        }
        for (Map.Entry<Group, List<StagedRows.Staged>> alike : rows.entrySet()) {
            offsets.beginStaging(connection, alike.getKey().partition);
            StagedRows.add(connection, table, types, alike.getValue());
        }
    }

    /** Applies an amendment, and the changes that followed it. Returns where the rows that it replaced are kept, if there are any. */
    Optional<TableName> apply(Connection connection, int amendment, OffsetTable offsets) throws SQLException {
        String idColumn = offsets.idColumn(connection);
        Sql.execute(connection, SETTINGS + "; ANALYZE " + staged.sql() + " (table_name, epoch, version_id, replaces)");
        String untyped = " FROM " + staged.sql() + " WHERE table_name = " + Sql.literal(table.name()) + " AND epoch <= "
                + 2 * amendment;
        List<StagedRows> parts = StagedRows.upTo(connection, table, amendment);
        StringBuilder all = new StringBuilder(
                " FROM (SELECT version_id, epoch, record_offset, replaces, -1 AS part, ctid AS place" + untyped);
        for (int i = 0; i < parts.size(); i++) {
            parts.get(i).analyze(connection, idColumn);
            all.append(" UNION ALL " + parts.get(i).records(idColumn) + ", " + i + ", ctid FROM "
                    + parts.get(i).name().sql());
        }
        String due = all + ") due";
        String touched = " FROM " + table.sql() + " WHERE " + Sql.name(idColumn) + " IN (SELECT version_id";
        Optional<TableName> kept = Optional.empty();
        if (Sql.isTrue(connection, "SELECT EXISTS (SELECT" + touched + due + " WHERE replaces))")) {
            kept = Optional.of(Catalog.unusedBeside(connection, table, TableName.REPLACED + amendment));
            Sql.execute(
                    connection,
                    "CREATE TABLE " + kept.get().sql() + " AS SELECT *" + touched + due + " WHERE replaces)");
            SideTables.mark(connection, kept.get(), table);
        }
        if (Sql.isTrue(connection, "SELECT EXISTS (SELECT" + untyped + " AND erases)")) {
            new SideTables(connection, table).eraseKeysIn(touched + untyped + " AND erases)");
        }
        String pruned = untyped + " AND epoch % 2 = 1 AND cells IS NULL AND NOT replaces AND NOT erases";
        if (Sql.isTrue(connection, "SELECT EXISTS (SELECT" + pruned + ")")) {
            new SideTables(connection, table).removeVersions(idColumn, "SELECT version_id" + pruned);
        }
        if (!parts.isEmpty() || Sql.isTrue(connection, "SELECT EXISTS (SELECT" + untyped + ")")) {
            Sql.execute(connection, "DELETE" + touched + due + ")");
            insert(connection, parts, due, untyped);
        }
        Sql.execute(connection, "DELETE" + untyped);
        for (StagedRows part : parts) {
            part.drop(connection);
        }
        if (StagedRows.upTo(connection, table, Integer.MAX_VALUE).isEmpty()) {
            offsets.endStaging(connection);
        }
        return kept;
    }

    /** Adds the row of each version's last record. What a row does not name keeps its default: loaded_at, or a column of the user's own. */
    private void insert(Connection connection, List<StagedRows> parts, String due, String untyped) throws SQLException {
        Map<String, String> columns = Catalog.columns(connection, table);
        // A cast to varchar(n) would cut a value silently.
        columns.replaceAll(
                (name, type) -> ColumnType.parse(type).map(ColumnType::sql).orElse(type));
        StringBuilder sql =
                new StringBuilder("WITH superseded AS MATERIALIZED (SELECT part, place FROM (SELECT part, place,"
                        + " row_number() OVER (PARTITION BY version_id ORDER BY epoch DESC, record_offset DESC) AS rank"
                        + due
                        + " WHERE version_id IN (SELECT version_id" + due
                        + " GROUP BY 1 HAVING count(*) > 1)) ranked WHERE rank > 1)");
        for (int i = 0; i < parts.size(); i++) {
            sql.append(insertion(
                    i, parts.get(i).values(connection, columns), parts.get(i).name(), "true"));
        }
        Map<String, String> cells = new LinkedHashMap<>();
        for (String name : Sql.texts(connection, "SELECT DISTINCT jsonb_object_keys(cells)" + untyped)) {
            if (columns.containsKey(name)) {
                cells.put(name, "(cells ->> " + Sql.literal(name) + ")::" + columns.get(name));
            }
        }
        if (!cells.isEmpty()) {
            sql.append(insertion(-1, cells, staged, "cells IS NOT NULL AND ctid IN (SELECT ctid" + untyped + ")"));
        }
        Sql.execute(connection, sql + " SELECT");
    }

    private String insertion(int part, Map<String, String> values, TableName from, String condition) {
        return ", part" + (part + 1) + " AS (INSERT INTO " + table.sql() + " ("
                + Sql.names(List.copyOf(values.keySet())) + ") SELECT "
                + String.join(", ", values.values()) + " FROM " + from.sql() + " waiting WHERE " + condition
                + " AND NOT EXISTS (SELECT FROM superseded s WHERE s.part = " + part + " AND s.place = waiting.ctid))";
    }
}
