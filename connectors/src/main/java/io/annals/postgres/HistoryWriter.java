package io.annals.postgres;

import io.annals.schema.Action;
import io.annals.schema.ColumnType;
import io.annals.schema.MetaColumn;
import io.annals.schema.Row;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches of one history topic to its table. Rows and offsets commit together, and the offsets move only from
 * where the batch started. That is exactly-once: it fences a stale writer, and a restored database shows how far back
 * it is. All settings and locks end with the transaction, so a pooler in between does no harm. For one thread.
 */
public final class HistoryWriter {
    private static final String UNIQUE_VIOLATION = "23505";
    /** A growing table's statistics are always old, and the planner would scan it all to close a few rows. */
    private static final String SETTINGS = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_seqscan = off;
            SET LOCAL jit = off; SET LOCAL lock_timeout = '5s'; SET LOCAL statement_timeout = 0;
            SET LOCAL idle_in_transaction_session_timeout = '60s';
            SET LOCAL TimeZone = 'UTC'; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
            SET LOCAL bytea_output = hex""";

    private interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    private enum Attempt {
        WRITTEN,
        STALE,
        NEEDS_DDL
    }

    private record Group(TableLayout layout, boolean onlyEnds, boolean open) {}

    private final DataSource database;
    private final TableName name;
    private final @Nullable String description;
    private final HistoryTable table;
    private final OffsetTable offsets;
    private final Consumer<String> notices;

    /** The notices tell of each change to the table's definition. Without the topic's id, it can only read offsets. */
    public HistoryWriter(
            DataSource database,
            TableName name,
            @Nullable String description,
            String topic,
            @Nullable String topicId,
            Consumer<String> notices) {
        this.database = database;
        this.name = name;
        this.description = description;
        this.notices = notices;
        table = new HistoryTable(name, notices);
        offsets = new OffsetTable(name, topic, topicId);
    }

    /** The next offset to read in each partition. An absent partition is to be read from its start. */
    public Map<Integer, Long> offsets() throws SQLException {
        return inTransaction(connection -> {
            if (!name.exists(connection)) {
                return Map.of();
            }
            Map<Integer, Long> stored = offsets.read(connection);
            describe(connection);
            connection.commit();
            return stored;
        });
    }

    /**
     * Writes the batch's whole changes and takes them out of it. After an exception or a false, drop the batch and
     * read on from {@link #offsets}.
     *
     * @return false when the database is not where the batch started
     */
    public boolean write(Batch batch) throws SQLException {
        List<TableLayout> layouts = List.copyOf(
                group(batch.versions(), entry -> entry.row().table()).keySet());
        Map<String, ColumnType> wanted = new LinkedHashMap<>();
        layouts.forEach(layout -> layout.layout()
                .columns()
                .forEach(column -> wanted.merge(column.name(), column.type(), ColumnType::widen)));
        Attempt attempt = inTransaction(connection -> attempt(connection, batch, wanted));
        if (attempt == Attempt.NEEDS_DDL) {
            attempt = inTransaction(connection -> define(connection, layouts, wanted))
                    ? inTransaction(connection -> attempt(connection, batch, wanted))
                    : Attempt.STALE;
        }
        if (attempt == Attempt.WRITTEN) {
            batch.written();
        }
        return attempt == Attempt.WRITTEN;
    }

    private Attempt attempt(Connection connection, Batch batch, Map<String, ColumnType> wanted) throws SQLException {
        if (!name.exists(connection)) {
            return Attempt.NEEDS_DDL;
        }
        // Locked before its types are read: binary COPY into a type that has just changed could go unnoticed.
        Sql.execute(connection, "LOCK TABLE " + name.sql() + " IN ROW EXCLUSIVE MODE");
        if (!offsets.advance(connection, batch)) {
            return Attempt.STALE;
        }
        Map<String, ColumnType> types = table.types(connection, wanted.keySet());
        if (!table.changes(connection, types, wanted).isEmpty()) {
            return Attempt.NEEDS_DDL;
        }
        try {
            writeRows(connection, batch, types);
        } catch (SQLException failure) {
            if (UNIQUE_VIOLATION.equals(failure.getSQLState())) {
                throw WriteRefused.forGood(name
                        + " would get a second open row for a key, or a version twice. Either the table was edited, or the key is in"
                        + " several partitions of the change topic, as after partitions were added. "
                        + failure.getMessage());
            }
            throw failure;
        }
        connection.commit();
        return Attempt.WRITTEN;
    }

    private void writeRows(Connection connection, Batch batch, Map<String, ColumnType> types) throws SQLException {
        if (!batch.withdrawn().isEmpty()) {
            Sql.update(
                    connection,
                    "DELETE FROM " + name.sql() + " WHERE " + Sql.name(offsets.idColumn(connection)) + " = ANY (?)",
                    (Object) batch.withdrawn().toArray(String[]::new));
        }
        List<TableRow> added = new ArrayList<>();
        List<Batch.Entry> updates = new ArrayList<>();
        for (Batch.Entry entry : batch.versions()) {
            if (entry.action() == Action.OPEN) {
                added.add(entry.row());
            } else {
                updates.add(entry);
            }
        }
        // The index that allows one open row per key is checked row by row, so closing comes first.
        updates.sort(Comparator.comparing(entry -> entry.row().isOpen()));
        for (List<Batch.Entry> alike : group(
                        updates,
                        entry -> new Group(
                                entry.row().table(),
                                entry.action() == Action.CLOSE,
                                entry.row().isOpen()))
                .values()) {
            // Compaction may have removed a version's opening record, so what is not there is added.
            added.addAll(SetUpdate.update(
                    connection,
                    name,
                    types,
                    alike.stream().map(Batch.Entry::row).toList(),
                    alike.get(0).action() == Action.CLOSE));
        }
        for (List<Row> alike :
                group(added.stream().map(TableRow::row).toList(), Row::layout).values()) {
            BinaryCopy.copy(connection, name, types, alike);
        }
    }

    private static <T, K> Map<K, List<T>> group(Collection<T> items, Function<T, K> key) {
        return items.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    private boolean define(Connection connection, List<TableLayout> layouts, Map<String, ColumnType> wanted)
            throws SQLException {
        if (layouts.isEmpty()) {
            return false;
        }
        // Writers of other tables may be making the schema or the offset table just now.
        Sql.texts(connection, "SELECT pg_advisory_xact_lock(hashtext('annals'), hashtext(?))", name.schema());
        if (name.exists(connection)) {
            table.alter(connection, layouts.get(0), wanted);
            return true;
        }
        // IF NOT EXISTS would need the right to create schemas even where it exists.
        if (!Sql.isTrue(connection, "SELECT true FROM pg_namespace WHERE nspname = ?", name.schema())) {
            Sql.execute(connection, "CREATE SCHEMA " + Sql.name(name.schema()));
        }
        table.create(connection, layouts.get(0), wanted);
        describe(connection);
        offsets.startAnew(connection, layouts.get(0).name(MetaColumn.VERSION_ID));
        connection.commit();
        notices.accept("created " + name);
        return true;
    }

    private void describe(Connection connection) throws SQLException {
        if (description != null) {
            table.describe(connection, description);
        }
    }

    /** Whatever the work has not committed is rolled back. */
    private <T> T inTransaction(Work<T> work) throws SQLException {
        try (Connection connection = database.getConnection()) {
            connection.setAutoCommit(false);
            Sql.execute(connection, SETTINGS);
            T result = work.run(connection);
            connection.rollback();
            return result;
        }
    }
}
