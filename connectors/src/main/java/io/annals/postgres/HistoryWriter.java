package io.annals.postgres;

import io.annals.schema.BadRecord;
import io.annals.schema.ColumnType;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.schema.topic.Marker;
import io.annals.target.Batch;
import io.annals.target.LastRecord;
import io.annals.target.Loaded;
import io.annals.target.PartitionEpoch;
import io.annals.target.VersionWrites;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Does a {@link PostgresTarget}'s work over one connection. The offsets move by compare-and-set, in the rows' transaction.
 * All settings and locks end with that transaction, so a pooler in between does no harm. For one thread.
 */
public final class HistoryWriter {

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

    private final DataSource database;
    private final TableName name;
    private final @Nullable String description;
    private final HistoryTable table;
    private final OffsetTable offsets;
    private final Consumer<String> notices;
    private boolean toldOfUpgrade;

    /**
     * @param topicId null while it is not known, and then only {@link #loaded} may be called
     * @param notices is told of each change to the table's definition
     */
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
        table = new HistoryTable(name);
        offsets = new OffsetTable(name, topic, topicId);
    }

    public Loaded loaded() throws SQLException {
        return inTransaction(connection -> {
            if (!Catalog.exists(connection, name)) {
                return Loaded.NOTHING;
            }

            Optional<String> forOwner = offsets.upgrade(connection);
            if (forOwner.isPresent() && !toldOfUpgrade) {
                toldOfUpgrade = true;
                notices.accept(
                        "a Kafka log that is restored from a backup may go unnoticed, until the owner of this table runs: "
                                + forOwner.get());
            }
            Loaded loaded = offsets.loaded(connection);
            describe(connection);
            connection.commit();
            return loaded;
        });
    }

    /** As {@link PostgresTarget#write}. */
    public boolean write(Batch batch) throws SQLException {
        List<TableLayout> layouts = batch.layouts();
        Map<String, ColumnType> wanted = HistoryTable.wanted(layouts);
        Attempt attempt = inTransaction(connection -> attempt(connection, batch, layouts, wanted));
        if (attempt == Attempt.NEEDS_DDL && layouts.isEmpty()) {
            // No row says yet what the table is to be, so the batch keeps what it has until one comes.
            return batch.reached().keySet().stream().allMatch(partition -> batch.stored(partition) == 0);
        }
        if (attempt == Attempt.NEEDS_DDL) {
            inTransaction(connection -> {
                define(connection, layouts, wanted);
                return true;
            });
            attempt = inTransaction(connection -> attempt(connection, batch, layouts, wanted));
        }
        if (attempt == Attempt.WRITTEN) {
            batch.written();
        }
        return attempt == Attempt.WRITTEN;
    }

    public void remember(Map<Integer, LastRecord> last) throws SQLException {
        inTransaction(connection -> {
            for (Map.Entry<Integer, LastRecord> partition : new TreeMap<>(last).entrySet()) {
                offsets.store(connection, partition.getKey(), partition.getValue());
            }
            connection.commit();
            return true;
        });
    }

    private Attempt attempt(
            Connection connection, Batch batch, List<TableLayout> layouts, Map<String, ColumnType> wanted)
            throws SQLException {
        if (!Catalog.exists(connection, name)) {
            return Attempt.NEEDS_DDL;
        }
        // Locked before its types are read: binary COPY into a type that has just changed could go unnoticed.
        Sql.execute(connection, "LOCK TABLE " + name.sql() + " IN ROW EXCLUSIVE MODE");
        if (!layouts.isEmpty()
                && batch.reached().keySet().stream().allMatch(partition -> batch.stored(partition) == 0)
                && isBlank(connection)
                && (hasOtherKey(connection, layouts.get(0))
                        || !table.otherTypes(connection, layouts.get(0), wanted).isEmpty())) {
            return Attempt.NEEDS_DDL;
        }
        if (batch.hasMarker()) {
            offsets.read(connection);
            offsets.lockAll(connection);
        }
        Optional<Map<Integer, PartitionEpoch>> epochs = offsets.advance(connection, batch);
        if (epochs.isEmpty()) {
            return Attempt.STALE;
        }
        int renames = offsets.renames(connection);
        int due = layouts.isEmpty() ? -1 : layouts.get(0).renames().size();
        if (due > renames) {
            return Attempt.NEEDS_DDL;
        }
        Map<String, ColumnType> types = table.types(connection, wanted.keySet());
        if (due == renames
                && (!table.changes(connection, layouts.get(0), types, wanted).isEmpty()
                        || table.lacksIdIndex(connection, layouts.get(0)))) {
            return Attempt.NEEDS_DDL;
        }
        List<String> done;
        try {
            done = writeRows(connection, batch, epochs.get(), types, renames);
        } catch (BadRecord malformed) {
            throw WriteRefused.forGood(name + " cannot be loaded past " + malformed.reason());
        } catch (SQLException failure) {
            if (Sql.isUniqueViolation(failure)) {
                throw WriteRefused.forGood(name
                        + " would get a second open row for a key, or a version twice. Either the table was edited, or the key is in"
                        + " several partitions of the change topic, as after partitions were added. "
                        + failure.getMessage());
            }
            throw failure;
        }
        connection.commit();
        done.forEach(notices);
        return Attempt.WRITTEN;
    }

    /** Returns a notice for each amendment that has replaced rows. */
    private List<String> writeRows(
            Connection connection,
            Batch batch,
            Map<Integer, PartitionEpoch> epochs,
            Map<String, ColumnType> types,
            int renames)
            throws SQLException {
        VersionWrites changes = new VersionWrites();
        Staging staging = new Staging(name, types);
        for (Map.Entry<Integer, PartitionEpoch> partition : epochs.entrySet()) {
            PartitionEpoch epoch = partition.getValue();
            for (Batch.Item item : batch.items(partition.getKey())) {
                Marker marker = item.record().marker();
                if (marker != null) {
                    offsets.pass(connection, partition.getKey(), marker);
                    epoch = new PartitionEpoch(marker.epoch(), epoch.applied());
                    continue;
                }
                if (item.record().row() != null && item.table().renames().size() < renames) {
                    // The row has former names, and the amendment that renamed them sends it again.
                    continue;
                }
                if (epoch.stages()) {
                    staging.add(epoch.epoch(), item);
                } else {
                    changes.add(item);
                }
            }
        }
        new RowChanges(changes).write(connection, name, types, offsets);
        staging.write(connection, offsets);
        List<String> done = new ArrayList<>();
        for (int amendment : batch.hasMarker() ? offsets.takeComplete(connection) : List.<Integer>of()) {
            staging.apply(connection, amendment, offsets)
                    .ifPresent(kept -> done.add("the rows that amendment " + amendment + " replaced are in " + kept
                            + ", until you drop it"));
        }
        return done;
    }

    private void define(Connection connection, List<TableLayout> layouts, Map<String, ColumnType> wanted)
            throws SQLException {
        Catalog.claimSchema(connection, name);
        if (Catalog.exists(connection, name)) {
            // Refuses a table that is not ours before it is altered.
            offsets.read(connection);
            Sql.execute(connection, "LOCK TABLE " + name.sql());
            boolean isBlank = isBlank(connection);
            if (!isBlank || !hasOtherKey(connection, layouts.get(0))) {
                List<String> done =
                        new ArrayList<>(isBlank ? table.takeTypes(connection, layouts.get(0), wanted) : List.of());
                done.addAll(alter(connection, layouts.get(0), wanted));
                connection.commit();
                done.forEach(notices);
                return;
            }
            DimensionViews.giveWay(connection, name, null, name + " has been made again with another key", () -> {
                dropBlank(connection);
                return true;
            });
        }
        table.create(connection, layouts.get(0), wanted);
        describe(connection);
        offsets.startAnew(connection, layouts.get(0));
        connection.commit();
        notices.accept("created " + name);
    }

    /** Whether the table was made before its first row, from a guess at its columns, and has had none since. */
    private boolean isBlank(Connection connection) throws SQLException {
        return offsets.read(connection).values().stream().allMatch(next -> next == 0)
                && !Sql.isTrue(connection, "SELECT EXISTS (SELECT FROM " + name.sql() + ")");
    }

    private boolean hasOtherKey(Connection connection, TableLayout layout) throws SQLException {
        return !OffsetTable.keyColumns(connection, name).equals(layout.layout().key());
    }

    private void dropBlank(Connection connection) throws SQLException {
        try {
            StoredHistory.dropTables(connection, name);
        } catch (SQLException blocked) {
            if (Sql.isTransient(blocked)) {
                throw blocked;
            }
            throw WriteRefused.forNow(name
                    + " is empty, and must be made again since its first rows have another key. Drop what depends on it: "
                    + String.valueOf(blocked.getMessage()).strip());
        }
    }

    private List<String> alter(Connection connection, TableLayout layout, Map<String, ColumnType> wanted)
            throws SQLException {
        int renamed = offsets.renames(connection);
        List<Map<String, String>> renames = layout.renames();
        List<String> done = new ArrayList<>();
        if (renamed < renames.size()) {
            ColumnRenames columns =
                    new ColumnRenames(connection, name, layout, new SideTables(connection, name).names());
            for (Map<String, String> newNames : renames.subList(renamed, renames.size())) {
                done.addAll(columns.apply(newNames));
            }
            Staging.dropRows(connection, name);
            offsets.describe(connection, layout);
        }
        if (renamed <= renames.size()) {
            done.addAll(table.alter(connection, layout, wanted));
        }
        return done;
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
        } catch (SQLException failure) {
            throw WriteRefused.explain(name, failure);
        }
    }
}
