package io.annals.inspect.status;

import io.annals.base.Problem;
import io.annals.deployment.Incident;
import io.annals.deployment.source.CheckResult;
import io.annals.history.model.Erasures;
import io.annals.history.model.Key;
import io.annals.kafka.Topic;
import io.annals.postgres.Catalog;
import io.annals.postgres.Sql;
import io.annals.schema.PgText;
import io.annals.schema.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A transaction on one history's rows in {@code annals_status} and {@code annals_incidents}. It locks the history's
 * status row, so any number of copies may write them.
 */
final class StatusTables implements AutoCloseable {
    static final String ERASED = "its key was erased";
    static final String SETTINGS = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s';
            SET LOCAL idle_in_transaction_session_timeout = '60s'""";

    private static final int FORMAT = 1;

    /** An incident, with its key if that is known. */
    record Entry(Incident incident, @Nullable Key key) {}

    private final Connection connection;
    private final TableName table;
    private final Topic output;
    private final String history;
    private final String status;
    private final String incidents;

    /** Begins the transaction, and creates the tables and the history's row if they are missing. */
    StatusTables(DataSource database, TableName table, Topic output) throws SQLException {
        this.table = table;
        this.output = output;
        history = table.name();
        status = table.status().sql();
        incidents = table.incidents().sql();
        connection = database.getConnection();
        try {
            begin();
        } catch (SQLException | RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private void begin() throws SQLException {
        connection.setAutoCommit(false);
        Sql.execute(connection, SETTINGS);
        if (!Catalog.exists(connection, table.status()) || !Catalog.exists(connection, table.incidents())) {
            create();
        }
        String isLater = "SELECT format > ? FROM " + status + " WHERE history = ? FOR UPDATE";
        if (Sql.isTrue(connection, isLater, FORMAT, history)) {
            throw Problem.stop(table.status() + " has a format that needs a later version of Annals");
        }
        // Another topic id means an earlier history of this name, whose status and incidents do not hold for this one.
        String earlier = "DELETE FROM " + status + " WHERE history = ? AND topic_id <> ?";
        if (Sql.update(connection, earlier, history, output.id()) > 0) {
            Sql.update(connection, "DELETE FROM " + incidents + " WHERE history = ?", history);
        }
        String own = "INSERT INTO " + status + " (history, topic_id, format) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
        Sql.update(connection, own, history, output.id(), FORMAT);
    }

    private void create() throws SQLException {
        Catalog.claimSchema(connection, table);
        if (!Catalog.exists(connection, table.status())) {
            Sql.execute(connection, "CREATE TABLE " + status + """
                     (history text PRIMARY KEY, complete_through timestamptz, caught_up boolean NOT NULL DEFAULT false,
                    dead_letters bigint NOT NULL DEFAULT 0, checked_at timestamptz NOT NULL DEFAULT now(),
                    topic_id text NOT NULL, dead_letter_topic_id text, dead_letter_offsets bigint[],
                    format integer NOT NULL,
                    source_checked_at timestamptz, source_check_result text, source_check_detail text, begins_at timestamptz)""");
        }
        if (!Catalog.exists(connection, table.incidents())) {
            Sql.execute(connection, "CREATE TABLE " + incidents + """
                     (history text, id text, kind text NOT NULL, noted_at timestamptz NOT NULL, key text,
                    detail text NOT NULL, source_from timestamptz, source_to timestamptz, kafka_partition integer,
                    kafka_offset bigint, PRIMARY KEY (history, id))""");
            // So that every history lists its dead letters again, from the start.
            Sql.execute(connection, "UPDATE " + status + " SET dead_letter_topic_id = NULL");
        }
    }

    /** Returns the offset, in each partition, of the first dead letter that is not listed as an incident yet. */
    Map<Integer, Long> deadLetterOffsets(Topic deadLetters) throws SQLException {
        String sql =
                "SELECT unnest(dead_letter_offsets) FROM " + status + " WHERE history = ? AND dead_letter_topic_id = ?";
        Map<Integer, Long> next = new HashMap<>();
        for (long offset : Sql.query(connection, row -> row.getLong(1), sql, history, deadLetters.id())) {
            next.put(next.size(), offset);
        }
        return next;
    }

    void storeDeadLetterOffsets(Topic deadLetters, Map<Integer, Long> next) throws SQLException {
        long[] offsets = new long[deadLetters.partitions()];
        Arrays.setAll(offsets, partition -> next.getOrDefault(partition, 0L));
        String sql = "UPDATE " + status + " SET dead_letter_topic_id = ?, dead_letter_offsets = ? WHERE history = ?";
        Sql.update(connection, sql, deadLetters.id(), offsets, history);
    }

    /** Adds the incidents, except those that are listed already. */
    void add(List<Entry> entries) throws SQLException {
        if (entries.isEmpty()) {
            return;
        }
        Stream<Function<Entry, @Nullable Object>> columns = Stream.of(
                entry -> entry.incident.name(),
                entry -> entry.incident.kind().label(),
                entry -> entry.incident.at(),
                entry -> entry.key == null ? null : entry.key.text(),
                entry -> entry.incident.detail().replace('\0', '\uFFFD'),
                entry -> entry.incident.from(),
                entry -> entry.incident.to(),
                entry -> entry.incident.partition(),
                entry -> entry.incident.offset());
        Stream<String[]> arrays = columns.map(column -> entries.stream()
                .map(entry -> Objects.toString(column.apply(entry), null))
                .toArray(String[]::new));
        String sql = "INSERT INTO " + incidents + """
                 (history, id, kind, noted_at, key, detail, source_from, source_to, kafka_partition, kafka_offset)
                SELECT ?, * FROM unnest(?::text[], ?::text[], ?::text[]::timestamptz[], ?::text[], ?::text[],
                  ?::text[]::timestamptz[], ?::text[]::timestamptz[], ?::text[]::integer[], ?::text[]::bigint[])
                ON CONFLICT DO NOTHING""";
        Sql.update(connection, sql, Stream.concat(Stream.of(history), arrays).toArray());
    }

    /** Returns those of the incidents that are not listed yet, as entries without a key. */
    List<Entry> unlisted(List<Incident> all) throws SQLException {
        String sql = "SELECT id FROM " + incidents + " WHERE history = ? AND id = ANY (?)";
        String[] ids = all.stream().map(Incident::name).toArray(String[]::new);
        Set<String> listed = Set.copyOf(Sql.texts(connection, sql, history, ids));
        return all.stream()
                .filter(incident -> !listed.contains(incident.name()))
                .map(incident -> new Entry(incident, null))
                .toList();
    }

    /** Gives the gaps that are listed without an end the one that they have got since. */
    void endGaps(List<Incident> all) throws SQLException {
        String sql = "UPDATE " + incidents
                + " SET source_to = ?::timestamptz WHERE history = ? AND id = ? AND source_to IS NULL";
        for (Incident incident : all) {
            Instant end = incident.to();
            if (incident.kind() == Incident.Kind.GAP && end != null) {
                Sql.update(connection, sql, end.toString(), history, incident.name());
            }
        }
    }

    /** Removes erased keys from the incidents, and with them the detail, which can quote a value. */
    void erase(Erasures erasures) throws SQLException {
        String sql = "UPDATE " + incidents + " SET key = NULL, detail = ? WHERE history = ?"
                + " AND encode(sha256(convert_to(key, 'UTF8')), 'hex') IN (SELECT unnest(?::text[]))";
        String[] digests = erasures.byDigest().keySet().toArray(String[]::new);
        Sql.update(connection, sql, ERASED, history, digests);
    }

    /** Whether the history's table still holds the topic up to these offsets. It does not if it was dropped since. */
    boolean isLoadedUpTo(Map<Integer, Long> offsets) throws SQLException {
        Map<Integer, Long> now =
                Catalog.loaded(connection, table, output.name(), output.id()).next();
        return offsets.entrySet().stream().allMatch(next -> now.getOrDefault(next.getKey(), 0L) >= next.getValue());
    }

    /** Since complete_through never goes back, a time in the future, which only a wrong clock gives, is cut to now. */
    void store(@Nullable Instant through, boolean caughtUp, long deadLetters) throws SQLException {
        String sql = "UPDATE " + status + """
                 SET complete_through = greatest(
                  complete_through, (SELECT least(given, now()) FROM unnest(?::text[]::timestamptz[]) given)),
                caught_up = ?, dead_letters = greatest(dead_letters, ?), checked_at = now() WHERE history = ?""";
        String[] given = Stream.ofNullable(through).map(Instant::toString).toArray(String[]::new);
        Sql.update(connection, sql, given, caughtUp, deadLetters, history);
    }

    /** Adds the columns that an earlier Annals made the table without. */
    private void upgrade() throws SQLException {
        if (!Catalog.columns(connection, table.status()).containsKey("begins_at")) {
            Sql.execute(
                    connection,
                    "ALTER TABLE " + status
                            + " ADD IF NOT EXISTS source_checked_at timestamptz, ADD IF NOT EXISTS source_check_result text, ADD IF NOT EXISTS source_check_detail text, ADD IF NOT EXISTS begins_at timestamptz");
        }
    }

    void storeBeginning(Instant time) throws SQLException {
        upgrade();
        Sql.update(
                connection,
                "UPDATE " + status + " SET begins_at = ?::timestamptz WHERE history = ?",
                PgText.of(time),
                history);
    }

    void store(CheckResult checked) throws SQLException {
        upgrade();
        Sql.update(
                connection,
                "UPDATE " + status
                        + " SET source_checked_at = ?::timestamptz, source_check_result = ?, source_check_detail = ? WHERE history = ?",
                checked.at().toString(),
                checked.verdict().label(),
                checked.detail(),
                history);
    }

    void commit() throws SQLException {
        connection.commit();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
