package io.annals.source.records;

import static java.util.Objects.requireNonNull;

import io.annals.base.Messages;
import io.annals.base.Meter;
import io.annals.base.Shutdown;
import io.annals.embedded.SnapshotClauses;
import io.annals.postgres.Sql;
import io.annals.schema.table.TableName;
import io.annals.source.catalog.Look;
import io.annals.source.catalog.SeenTable;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TrackedTable;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Tells how far one run's snapshots have come, and notes it so that a large one can go on after a stop. The stream has
 * every change since the first attempt, so the rows that were read then need not be read again. For one thread at a time.
 */
public final class SnapshotProgress {
    /** A smaller table is quickly read again, and need not be put in order. */
    private static final long LARGE = 50_000;

    private static final long ROWS_PER_NOTE = 20_000;

    /** Their values come as PostgreSQL spells them, whatever the connector's settings. */
    private static final Set<String> KEY_TYPES = Set.of("smallint", "integer", "bigint", "uuid");

    /** A table that is read in the order of this column. */
    private static final class Ordered {
        final TrackedTable table;
        final TrackedTable.Snapshot snapshot;
        final SeenTable seen;
        final String column;
        long rows;

        Ordered(TrackedTable table) {
            this.table = table;
            snapshot = requireNonNull(table.snapshot());
            seen = table.seen();
            column = seen.key().get(0);
        }
    }

    private final Map<SourceTable, Ordered> ordered = new HashMap<>();
    private final Map<String, String> clauses = new HashMap<>();
    private final Meter meter;

    /** @param mayOrder whether the connector's settings leave the queries and the records to Annals */
    public SnapshotProgress(List<TrackedTable> due, Supplier<Look> look, boolean mayOrder, Messages messages)
            throws SQLException {
        long total = 0;
        for (TrackedTable table : due) {
            long rows = look.get().rows(table.seen());
            TrackedTable.ReadUpTo earlier = null;
            if (mayOrder && (rows >= LARGE || table.readUpTo() != null) && canBeOrdered(table)) {
                earlier = table.readUpTo();
                order(table, earlier);
            }
            if (earlier != null) {
                messages.say(String.format(
                        Locale.ROOT, "the snapshot of %s goes on after %,d rows", table.table(), earlier.rows()));
            }
            total += Math.max(0, rows - (earlier == null ? 0 : earlier.rows()));
        }
        // A stop ends Debezium's run, so the meter need not throw for it.
        meter = new Meter("taking the snapshot, rows", total, messages, new Shutdown());
    }

    private static boolean canBeOrdered(TrackedTable table) {
        SeenTable seen = table.seen();
        return seen.logging() != null
                && requireNonNull(table.snapshot()).rows() == null
                // Debezium's spelling of another name is not sure.
                && table.table().toString().matches("\\w+\\.\\w+")
                && !seen.key().isEmpty()
                && KEY_TYPES.contains(seen.columns()
                        .get(seen.names().indexOf(seen.key().get(0)))
                        .type());
    }

    private void order(TrackedTable table, TrackedTable.@Nullable ReadUpTo earlier) {
        Ordered own = new Ordered(table);
        own.rows = earlier == null ? 0 : earlier.rows();
        ordered.put(table.table(), own);
        // Other rows may share the value. One that is read twice makes no second version.
        String rest =
                earlier == null ? "" : "WHERE " + Sql.name(own.column) + " >= " + Sql.literal(earlier.key()) + " ";
        clauses.put(
                new TableName(table.table().schema(), table.table().name()).sql(),
                rest + "ORDER BY " + Sql.name(own.column));
    }

    /** What the connector needs to read the tables in order, and from where they had come to. */
    public Map<String, String> settings() {
        return clauses.isEmpty() ? Map.of() : SnapshotClauses.settings(clauses);
    }

    /** Counts a row that Kafka has. Returns what notes that in its table, if a note is due. */
    public Optional<Runnable> passed(SourceRecord read) {
        meter.add(1);
        Struct value = (Struct) read.value();
        Ordered own = ordered.isEmpty() ? null : ordered.get(RecordRewrite.tableOf(value.getStruct("source")));
        if (own == null || ++own.rows % ROWS_PER_NOTE != 0) {
            return Optional.empty();
        }
        Struct row = value.getStruct("after");
        // A column that is left unread, or whose name Debezium has adjusted, is not there.
        return Optional.ofNullable(row.schema().field(own.column))
                .map(field -> new TrackedTable.ReadUpTo(row.get(field).toString(), own.rows))
                .map(reached -> () -> own.table.noteReadUpTo(own.snapshot, own.seen, reached));
    }
}
