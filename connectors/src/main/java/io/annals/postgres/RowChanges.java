package io.annals.postgres;

import static java.util.Objects.requireNonNull;

import io.annals.schema.Action;
import io.annals.schema.Casts;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.schema.PgText;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import io.annals.schema.topic.HistoryRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Records that go straight to the table, folded to the last word on each version. */
final class RowChanges {
    private record Entry(Action action, TableRow row) {}

    private record Group(TableLayout layout, boolean onlyEnds, boolean open) {}

    private final Map<String, Entry> versions = new LinkedHashMap<>();
    private final Set<String> withdrawn = new HashSet<>();

    void add(HistoryRecord record) {
        if (record.row() == null) {
            versions.remove(record.versionId());
            withdrawn.add(record.versionId());
        } else {
            versions.merge(
                    record.versionId(),
                    new Entry(record.action(), record.row()),
                    (earlier, later) ->
                            new Entry(earlier.action == Action.OPEN ? Action.OPEN : Action.REVISE, later.row));
        }
    }

    void write(Connection connection, TableName table, Map<String, ColumnType> types, OffsetTable offsets)
            throws SQLException {
        if (!withdrawn.isEmpty()) {
            Sql.update(
                    connection,
                    "DELETE FROM " + table.sql() + " WHERE " + Sql.name(offsets.idColumn(connection)) + " = ANY (?)",
                    (Object) withdrawn.toArray(String[]::new));
        }
        if (versions.values().stream().noneMatch(entry -> entry.row.table().byValidTime())) {
            upsert(connection, table, types);
            return;
        }
        Savepoint start = connection.setSavepoint();
        try {
            upsert(connection, table, types);
        } catch (SQLException failure) {
            if (!Sql.isUniqueViolation(failure)) {
                throw failure;
            }
            connection.rollback(start);
            removeOpenRows(connection, table, types);
            upsert(connection, table, types);
        }
    }

    /**
     * A late change can revise a closed row, and compaction then removes the record that closed it. A writer that is far
     * behind meets the next open row first. The revision is still to come, and will add the row again.
     */
    private void removeOpenRows(Connection connection, TableName table, Map<String, ColumnType> types)
            throws SQLException {
        for (Entry entry : versions.values()) {
            if (entry.row.isOpen()) {
                Layout layout = entry.row.table().layout();
                StringBuilder sql = new StringBuilder(
                        "DELETE FROM " + table.sql() + " WHERE " + HistoryViews.isOpen(entry.row.table()));
                List<String> parts = new ArrayList<>();
                for (String column : layout.key()) {
                    ColumnType type = requireNonNull(types.get(column));
                    sql.append(" AND " + Sql.name(column) + " = ?::" + type.sql());
                    parts.add(PgText.of(requireNonNull(Casts.widened(entry.row.row(), layout.indexOf(column), type))));
                }
                Sql.update(connection, sql.toString(), parts.toArray());
            }
        }
    }

    private void upsert(Connection connection, TableName table, Map<String, ColumnType> types) throws SQLException {
        List<TableRow> added = new ArrayList<>();
        List<Entry> updates = new ArrayList<>();
        for (Entry entry : versions.values()) {
            if (entry.action == Action.OPEN) {
                added.add(entry.row);
            } else {
                updates.add(entry);
            }
        }
        // The index that allows one open row per key is checked row by row, so closing comes first.
        updates.sort(Comparator.comparing(entry -> entry.row.isOpen()));
        for (List<Entry> alike : group(
                        updates,
                        entry -> new Group(entry.row.table(), entry.action == Action.CLOSE, entry.row.isOpen()))
                .values()) {
            // Compaction may have removed a version's opening record, so what is not there is added.
            added.addAll(SetUpdate.update(
                    connection,
                    table,
                    types,
                    alike.stream().map(Entry::row).toList(),
                    alike.get(0).action == Action.CLOSE));
        }
        insert(connection, table, types, added);
    }

    static void insert(Connection connection, TableName table, Map<String, ColumnType> types, List<TableRow> rows)
            throws SQLException {
        for (List<TableRow> alike : group(rows, TableRow::table).values()) {
            BinaryCopy.copy(
                    connection,
                    table,
                    types,
                    alike.stream().map(row -> AdoptedForm.of(row, types)).toList());
        }
    }

    private static <T, K> Map<K, List<T>> group(Collection<T> items, Function<T, K> key) {
        return items.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }
}
