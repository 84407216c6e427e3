package io.annals.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.embedded.LocalPostgres;
import io.annals.schema.Casts;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Operation;
import io.annals.schema.Origin;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.Version;
import io.annals.schema.table.Action;
import io.annals.schema.table.MetaNames;
import io.annals.schema.table.TableFormat;
import io.annals.schema.table.TableName;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistoryHeaders;
import io.annals.schema.topic.JsonHistoryEncoder;
import io.annals.schema.topic.Marker;
import io.annals.target.Batch;
import io.annals.target.LastRecord;
import io.annals.target.TargetFailure;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;

class HistoryWriterTest {
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final HistoryEncoder ENCODER = new JsonHistoryEncoder();

    @AutoClose
    private static LocalPostgres postgres;

    private final PGSimpleDataSource database = new PGSimpleDataSource();
    private final List<String> notices = new ArrayList<>();
    private TableName table = new TableName("s" + SCHEMAS.incrementAndGet(), "t");
    private TableFormat format = new TableFormat(MetaNames.PLAIN, null, Set.of(), false);
    private HistoryWriter writer;
    private Batch batch = new Batch(Map.of(), null);
    private long offset;

    @AutoClose
    private Connection sql;

    @BeforeAll
    static void startPostgres() throws IOException {
        postgres = LocalPostgres.start();
    }

    @BeforeEach
    void connect() throws SQLException {
        database.setUrl(postgres.url("postgres"));
        database.setUser(LocalPostgres.USER);
        database.setPassword(postgres.password());
        sql = database.getConnection();
        Sql.execute(sql, "SET TimeZone = 'UTC'; SET search_path = " + table.schema());
        writer = writer("topic-id");
    }

    private HistoryWriter writer(String topicId) {
        return new HistoryWriter(database, table, "It's a \\ history", "topic", topicId, notices::add);
    }

    /** The open version of the key 1, with columns given as name, type and value. */
    private static Version version(int second, Object... columns) {
        return versionOf(1, second, columns);
    }

    private static Version versionOf(long id, int second, Object... columns) {
        List<Column> layout = new ArrayList<>(List.of(new Column("id", ColumnType.of(Kind.INTEGER))));
        List<Object> values = new ArrayList<>(List.of(id));
        for (int i = 0; i < columns.length; i += 3) {
            ColumnType type = ColumnType.parse((String) columns[i + 1]).orElseThrow();
            layout.add(new Column((String) columns[i], type));
            values.add(columns[i + 2] == null ? null : Casts.to(type, columns[i + 2]));
        }
        Instant from = Instant.ofEpochSecond(second);
        return new Version(
                id + "@" + second,
                new Row(new Layout(layout, List.of("id")), values.toArray()),
                from,
                null,
                0,
                Operation.UPDATE,
                new Origin.Logged(from, null, null, 0, 0L),
                null,
                List.of());
    }

    private static Version plan(int second, String plan) {
        return version(second, "plan", "text", plan);
    }

    private void send(Action action, Version version, boolean endsChange) {
        send(0, action, version, endsChange);
    }

    private void send(int partition, Action action, Version version, boolean endsChange) {
        batch.add(
                partition,
                offset++,
                1000 + offset,
                ENCODER.key(version.id()),
                ENCODER.value(format.row(version)),
                headers("1")
                        .add(HistoryHeaders.header(HistoryHeaders.ACTION, HistoryHeaders.spell(action)))
                        .add(HistoryHeaders.header(HistoryHeaders.ENDS_CHANGE, Boolean.toString(endsChange))));
    }

    private static Headers headers(String format) {
        return new RecordHeaders().add(HistoryHeaders.header(HistoryHeaders.FORMAT, format));
    }

    private void write() throws SQLException {
        assertThat(writer.write(batch)).isTrue();
    }

    /** Each version closes the one before it, in a batch of its own. */
    private void writeInTurn(Version... versions) throws SQLException {
        for (int i = 0; i < versions.length; i++) {
            if (i > 0) {
                send(Action.CLOSE, versions[i - 1].closedAt(versions[i].validFrom()), false);
            }
            send(Action.OPEN, versions[i], true);
            write();
        }
    }

    private List<String> query(String select) throws SQLException {
        return Sql.texts(sql, select);
    }

    private List<String> plans() throws SQLException {
        return query(
                "SELECT concat_ws(' ', plan, extract(epoch FROM valid_to)::bigint, is_current) FROM t ORDER BY valid_from");
    }

    @Test
    void halfOfAChangeWaitsForTheRest() throws SQLException {
        send(Action.OPEN, plan(1, "a"), true);
        send(Action.CLOSE, plan(1, "a").closedAt(Instant.ofEpochSecond(2)), false);
        write();
        assertThat(plans()).containsExactly("a t");
        assertThat(writer.loaded().next()).containsExactly(Map.entry(0, 1L));

        send(Action.OPEN, plan(2, "b"), true);
        write();
        assertThat(plans()).containsExactly("a 2 f", "b t");
        assertThat(writer.loaded().next()).containsExactly(Map.entry(0, 3L));
    }

    @Test
    void aStaleWriterIsFenced() throws SQLException {
        writeInTurn(plan(1, "a"), plan(2, "b"));
        batch = new Batch(Map.of(0, 1L), null);
        send(Action.REVISE, plan(1, "stale"), true);

        assertThat(writer.write(batch)).isFalse();
        assertThat(plans()).containsExactly("a 2 f", "b t");
    }

    /** Each has looked for the table before it waits, on a connection that may remember not finding it. */
    @Test
    void writersThatStartTogetherMakeEachTableOnce() throws Exception {
        sql.setAutoCommit(false);
        Catalog.claimSchema(sql, table);
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Boolean>> writes = new ArrayList<>();
        for (String name : List.of("t", "t", "other")) {
            batch = new Batch(Map.of(), null);
            send(Action.OPEN, plan(1, "a"), true);
            Batch own = batch;
            writes.add(threads.submit(() -> {
                try (HikariDataSource pool = new HikariDataSource()) {
                    pool.setDataSource(database);
                    pool.setMaximumPoolSize(1);
                    return new HistoryWriter(
                                    pool, new TableName(table.schema(), name), null, "topic", "topic-id", unused -> {})
                            .write(own);
                }
            }));
        }
        await().until(() ->
                query("SELECT count(*) FROM pg_locks WHERE NOT granted").equals(List.of("3")));
        sql.setAutoCommit(true);
        threads.shutdown();

        assertThat(List.of(writes.get(0).get(), writes.get(1).get())).containsExactlyInAnyOrder(true, false);
        assertThat(writes.get(2).get()).isTrue();
        assertThat(query("SELECT plan FROM t UNION ALL SELECT plan FROM other")).containsExactly("a", "a");
    }

    @Test
    void aVersionWhoseOpeningRecordWasCompactedAwayIsAdded() throws SQLException {
        writeInTurn(plan(1, "a"));
        send(Action.REVISE, plan(1, "a2").closedAt(Instant.ofEpochSecond(2)), false);
        send(Action.CLOSE, plan(2, "b").closedAt(Instant.ofEpochSecond(3)), false);
        send(Action.REVISE, plan(3, "c"), true);
        write();

        assertThat(plans()).containsExactly("a2 2 f", "b 3 f", "c t");
    }

    @Test
    void aNullValueWithdrawsItsVersion() throws SQLException {
        writeInTurn(plan(1, "a"), plan(2, "b"));
        send(Action.REVISE, plan(1, "a"), false);
        batch.add(0, offset++, 0, ENCODER.key("1@2"), null, headers("1"));
        write();

        assertThat(plans()).containsExactly("a t");
    }

    @Test
    void inValidTimeARowWhoseClosingRecordWasCompactedAwayGivesWayUntilItsRevisionComes() throws SQLException {
        format = new TableFormat(MetaNames.PLAIN, null, Set.of(), true);
        writeInTurn(plan(1, "a"));
        send(Action.OPEN, plan(5, "c"), true);
        write();
        assertThat(plans()).containsExactly("c t");

        send(Action.REVISE, plan(1, "a").closedAt(Instant.ofEpochSecond(3)), false);
        send(Action.REVISE, plan(3, "b").closedAt(Instant.ofEpochSecond(5)), true);
        write();
        assertThat(plans()).containsExactly("a 3 f", "b 5 f", "c t");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "1600-01-01T00:00:00.000001Z",
                "1700-01-01T00:00:00.000001Z",
                "1969-12-31T23:59:59.999999Z",
                "2255-03-01T00:00:00.000001Z",
                "2300-01-01T00:00:00.000001Z"
            })
    void aRowIsFoundAndClosedToTheMicrosecondAtAnyTime(Instant from) throws SQLException {
        Version open = plan(1, "a").placed("a", from, 0);
        send(Action.OPEN, open, true);
        write();
        send(Action.CLOSE, open.closedAt(from.plusNanos(2000)), true);
        write();

        assertThat(query("SELECT valid_to - valid_from FROM t")).containsExactly("00:00:00.000002");
    }

    @Test
    void aSecondOpenRowIsRefusedAlsoUnderValidToCurrent() throws SQLException {
        format = new TableFormat(MetaNames.PLAIN, Instant.parse("9999-12-31T00:00:00Z"), Set.of(), false);
        writeInTurn(plan(1, "a"), plan(2, "b"));
        send(Action.OPEN, plan(3, "c"), true);

        assertThatThrownBy(this::write).isInstanceOf(WriteRefused.class).hasMessageContaining("second open row");
        assertThat(plans()).containsExactly("a 2 f", "b 253402214400 t");
        assertThat(query("SELECT plan FROM t_as_of('infinity')")).containsExactly("b");
        assertThat(writer.loaded().next()).containsExactly(Map.entry(0, 3L));
    }

    @Test
    void theViewsAndTheFunctionLeaveOutTombstonesAndRowsOfNoLength() throws SQLException {
        Version first = plan(1, "a");
        Version instant = plan(5, "never");
        Version second = new Version(
                "second",
                plan(5, "b").row(),
                instant.validFrom(),
                null,
                1,
                Operation.UPDATE,
                first.origin(),
                null,
                List.of());
        Version tombstone = new Version(
                "gone",
                second.row(),
                Instant.ofEpochSecond(9),
                null,
                0,
                Operation.DELETE,
                first.origin(),
                null,
                List.of());
        writeInTurn(first, instant, second, tombstone);

        assertThat(query("SELECT plan FROM t_versions ORDER BY valid_from")).containsExactly("a", "b");
        assertThat(query("SELECT plan FROM t_current")).isEmpty();
        assertThat(
                        query(
                                "SELECT s || plan FROM generate_series(0, 10) s, t_as_of(to_timestamp(s)) WHERE s IN (0, 1, 4, 5, 8, 9) ORDER BY s"))
                .containsExactly("1a", "4a", "5b", "8b");
    }

    @Test
    void namesAndValuesStayText() throws SQLException {
        table = new TableName("a\"; DROP ? $$ {fn x}", "it's \\ $1 " + "x".repeat(50));
        writer = writer("topic-id");
        String column = "a\"b ? \\ '";
        writeInTurn(version(1, column, "text", "'); DROP TABLE t; --"), version(2, column, "text", "\\N{,}\t\n"));

        assertThat(query("SELECT " + Sql.name(column) + " FROM "
                        + table.beside("_versions").sql() + " ORDER BY valid_from"))
                .containsExactly("'); DROP TABLE t; --", "\\N{,}\t\n");
        assertThat(query("SELECT count(*) FROM " + table.beside("_as_of").sql() + "(now())"))
                .containsExactly("1");
        assertThat(Sql.texts(sql, "SELECT obj_description(?::regclass, 'pg_class')", table.sql()))
                .containsExactly("It's a \\ history");
    }

    @Test
    void aTableThatIsNotOursOrOfAnotherTopicIsLeftAlone() throws SQLException {
        writeInTurn(plan(1, "a"));
        assertThatThrownBy(writer("made-again")::loaded).hasMessageContaining("another topic");

        Sql.execute(sql, "CREATE TABLE theirs (id integer)");
        table = new TableName(table.schema(), "theirs");
        assertThatThrownBy(writer("topic-id")::loaded).hasMessageContaining("Annals did not make it");
    }

    @Test
    void aDroppedTableIsLoadedAgainFromTheStart() throws SQLException {
        writeInTurn(plan(1, "a"));
        Sql.execute(sql, "DROP TABLE t CASCADE");
        send(Action.REVISE, plan(1, "b"), true);

        assertThat(writer.write(batch)).isFalse();
        assertThat(writer.loaded().next().getOrDefault(0, 0L)).isZero();
    }

    @Test
    void aRecordOfALaterFormatIsRefused() {
        assertThatThrownBy(() -> batch.add(0, 0, 0, new byte[1], new byte[1], headers("2")))
                .hasMessageContaining("later version");
    }

    @Test
    void columnsAreAddedKeptAndWidenedAndTheViewsFollow() throws SQLException {
        writeInTurn(
                version(
                        1,
                        "n",
                        "integer",
                        1L,
                        "price",
                        "numeric(6,2)",
                        "0.25",
                        "old",
                        "text",
                        "kept",
                        "seen",
                        "unknown",
                        null),
                version(2, "n", "bigint", 1L << 40, "price", "numeric(8,4)", "0.1234", "seen", "date", "2026-01-02"),
                version(3, "n", "numeric", "1.5", "price", "text", "free", "new", "boolean", true));

        assertThat(query("SELECT concat_ws(' ', n, price, old, seen, new) FROM t_versions ORDER BY valid_from"))
                .containsExactly("1 0.25 kept", "1099511627776 0.1234 2026-01-02", "1.5 free t");
        assertThat(
                        query(
                                "SELECT concat_ws(' ', pg_typeof(n), pg_typeof(price), pg_typeof(seen), new) FROM t_as_of(now())"))
                .containsExactly("numeric text date t");
        assertThat(notices)
                .anyMatch(notice -> notice.contains("price") && notice.contains("both its old and its new values"));
    }

    @Test
    void usersViewsComeBackWithTheirGrantsAndOptions() throws SQLException {
        writeInTurn(version(1, "n", "integer", 1L));
        Sql.execute(sql, """
                CREATE ROLE analyst; CREATE ROLE outsider;
                CREATE VIEW doubled WITH (security_barrier) AS SELECT n * 2 AS twice FROM t_current;
                CREATE VIEW lately AS SELECT n FROM t_as_of(now());
                COMMENT ON COLUMN doubled.twice IS 'mine';
                GRANT SELECT ON doubled, t_current TO analyst;
                ALTER DEFAULT PRIVILEGES IN SCHEMA %s GRANT SELECT ON TABLES TO outsider""".formatted(table.schema()));
        send(Action.REVISE, version(1, "n", "bigint", 1L << 40), true);
        write();

        assertThat(query("SELECT twice - n FROM doubled, lately")).containsExactly(Long.toString(1L << 40));
        assertThat(query("""
                SELECT concat_ws(' ', has_table_privilege('analyst', oid, 'SELECT'), has_table_privilege('outsider', oid, 'SELECT'), reloptions, col_description(oid, 1))
                FROM pg_class WHERE oid IN ('doubled'::regclass, 't_current'::regclass) ORDER BY relname""")).containsExactly("t f {security_barrier=true} mine", "t f");
        assertThat(notices).anyMatch(notice -> notice.contains("made these views again") && notice.contains("doubled"));
    }

    @ParameterizedTest
    @CsvSource({"disk_full, true", "internal_error, true", "data_corrupted, false", "insufficient_privilege, false"})
    void aRefusedWriteIsWaitedOutOnlyIfItCanPass(String condition, boolean passing) throws SQLException {
        writeInTurn(version(1, "n", "integer", 1L));
        Sql.execute(
                sql,
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE " + condition + "; END';"
                        + " CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON t EXECUTE FUNCTION refuse()");
        send(Action.REVISE, version(1, "n", "integer", 2L), true);

        assertThatThrownBy(this::write).matches(failure -> Sql.isTransient((SQLException) failure) == passing);
        Sql.execute(sql, "DROP FUNCTION refuse CASCADE");
        write();
        assertThat(query("SELECT n FROM t")).containsExactly("2");
    }

    @Test
    void aViewThatCannotFollowMakesTheWriterWaitAndIsNamed() throws SQLException {
        writeInTurn(version(1, "n", "integer", 1L));
        Sql.execute(sql, "CREATE VIEW doubled AS SELECT n * 2 FROM t");
        send(Action.REVISE, version(1, "n", "text", "many"), true);

        assertThatThrownBy(this::write)
                .hasMessageContaining("doubled")
                .matches(failure -> Sql.isTransient((SQLException) failure));
        assertThat(query("SELECT * FROM doubled")).containsExactly("2");
        Sql.execute(sql, "DROP VIEW doubled");
        write();
        assertThat(query("SELECT n FROM t")).containsExactly("many");
    }

    /** Ids are made of our spelling, updates send it, and COPY sends the binary form: PostgreSQL must agree with all three. */
    @Test
    void randomValuesOfEveryTypeArriveAsTheyAreSpelt() throws SQLException {
        Random random = new Random(42);
        List<Version> versions = IntStream.range(0, 400)
                .mapToObj(id -> versionOf(id, 1, RandomValues.columns(random)))
                .toList();
        for (Action action : List.of(Action.OPEN, Action.REVISE)) {
            versions.forEach(version -> send(action, version, true));
            write();
            for (String column : versions.get(0).row().layout().names()) {
                assertThat(query("SELECT " + Sql.name(column) + "::text FROM t ORDER BY t.id"))
                        .as(action + " " + column)
                        .containsExactlyElementsOf(versions.stream()
                                .map(version -> PgText.of(version.row().value(column)))
                                .toList());
            }
        }
    }

    /** Every key gets a version at this second, which closes that of the second before. */
    private void changeEveryKey(int keys, int second) {
        for (int id = 0; id < keys; id++) {
            if (second > 1) {
                send(
                        id % 3,
                        Action.CLOSE,
                        versionOf(id, second - 1, "plan", "text", "p" + (second - 1))
                                .closedAt(Instant.ofEpochSecond(second)),
                        false);
            }
            send(id % 3, Action.OPEN, versionOf(id, second, "plan", "text", "p" + second), true);
        }
    }

    private List<String> rowsByPlan() throws SQLException {
        return query(
                "SELECT concat_ws(' ', plan, count(*), count(valid_to), count(DISTINCT xmin::text)) FROM t GROUP BY plan ORDER BY plan");
    }

    @Test
    void aLargeBatchIsWrittenInSharesOnceTheTableFitsIt() throws SQLException {
        PostgresTarget both = new PostgresTarget(List.of(writer, writer("topic-id")));
        changeEveryKey(6000, 1);
        assertThat(both.write(batch)).isTrue();
        assertThat(rowsByPlan()).containsExactly("p1 6000 0 1");

        changeEveryKey(6000, 2);
        assertThat(both.write(batch)).isTrue();

        assertThat(rowsByPlan()).containsExactly("p1 6000 6000 2", "p2 6000 0 2");
        assertThat(batch.isEmpty()).isTrue();
        assertThat(both.loaded().next()).isEqualTo(Map.of(0, batch.stored(0), 1, batch.stored(1), 2, offset));
    }

    @Test
    void aShareThatIsStaleOrRefusedLeavesItsOwnPartitionWhereItWas() throws SQLException {
        PostgresTarget all = new PostgresTarget(List.of(writer, writer("topic-id"), writer("topic-id")));
        changeEveryKey(6000, 1);
        assertThat(all.write(batch)).isTrue();
        Sql.execute(sql, "UPDATE annals_offsets SET next_offset = 7 WHERE partition = 1");
        changeEveryKey(6000, 2);

        assertThat(all.write(batch)).isFalse();

        assertThat(query("SELECT concat_ws(' ', id % 3, count(*)) FROM t GROUP BY id % 3 ORDER BY 1"))
                .containsExactly("0 4000", "1 2000", "2 4000");
        assertThat(all.loaded().next()).containsEntry(1, 7L).containsEntry(2, offset);

        batch = new Batch(all.loaded().next(), null);
        send(0, Action.OPEN, versionOf(9999, 1, "plan", "text", "p1"), true);
        assertThat(all.write(batch)).isTrue();
        changeEveryKey(6000, 3);
        assertThatThrownBy(() -> all.write(batch))
                .isInstanceOf(TargetFailure.class)
                .hasCauseInstanceOf(WriteRefused.class)
                .hasMessageContaining("second open row");
        assertThat(all.loaded().next()).containsEntry(1, 7L).containsEntry(2, offset);
    }

    @Test
    void aMalformedValueIsRefusedWithItsPlaceAndNothingIsWritten() throws SQLException {
        writeInTurn(plan(1, "free"));
        Version broken = versionOf(2, 2, "plan", "text", "pro");
        send(Action.OPEN, versionOf(3, 2, "plan", "text", "pro"), true);
        batch.add(
                0,
                41,
                0,
                ENCODER.key(broken.id()),
                new String(ENCODER.value(format.row(broken)), UTF_8)
                        .replace("\"id\":2", "\"id\":\"two\"")
                        .getBytes(UTF_8),
                HistoryHeaders.of("topic-id", "open", true));

        assertThatThrownBy(this::write)
                .isInstanceOf(WriteRefused.class)
                .hasMessageContainingAll("offset 41 of partition 0", "two");
        assertThat(query("SELECT plan FROM t")).containsExactly("free");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ADD owner text NOT NULL DEFAULT ''; ALTER TABLE t ALTER owner DROP DEFAULT  | "t" ALTER "owner" DROP NOT NULL
            ADD CONSTRAINT known FOREIGN KEY (plan) REFERENCES plans                    | "t" DROP CONSTRAINT "known"
            ADD CONSTRAINT known FOREIGN KEY (plan) REFERENCES plans INITIALLY DEFERRED | "t" DROP CONSTRAINT "known"
            ADD CONSTRAINT cheap CHECK (plan = 'free')                                  | "t" DROP CONSTRAINT "cheap"
            """)
    void aUsersConstraintIsNamedWithItsRemedyAndNotTheRow(String change, String remedy) throws SQLException {
        writeInTurn(plan(1, "free"));
        Sql.execute(
                sql,
                "CREATE TABLE plans (name text PRIMARY KEY); INSERT INTO plans VALUES ('free'); ALTER TABLE t "
                        + change);
        send(Action.OPEN, versionOf(2, 2, "plan", "text", "private"), true);

        assertThatThrownBy(this::write)
                .isInstanceOf(WriteRefused.class)
                .hasMessageContaining(remedy)
                .hasMessageNotContaining("private");
        assertThat(writer.loaded().next()).containsExactly(Map.entry(0, 1L));
    }

    @Test
    void theLastRecordIsKeptAlsoInAnOffsetTableThatHadNoColumnsForIt() throws SQLException {
        writeInTurn(plan(1, "a"));
        Sql.execute(sql, "ALTER TABLE annals_offsets DROP last_offset, DROP last_time, DROP newest_time");
        assertThat(writer.loaded().last()).isEmpty();

        send(Action.OPEN, versionOf(2, 2, "plan", "text", "b"), true);
        write();

        LastRecord last = writer.loaded().last().get(0);
        assertThat(last).isEqualTo(new LastRecord(1, 1002, 1002));
        assertThat(last.isContradictedBy(1, 1002) || last.isContradictedBy(0, 1001) || last.isContradictedBy(2, 5000))
                .isFalse();
        assertThat(last.isContradictedBy(1, 1001) && last.isContradictedBy(0, 1003))
                .isTrue();
    }

    @Test
    void aConnectionThatHasBecomeReadOnlyIsGivenUp() throws SQLException {
        try (HikariDataSource pool = Pool.of(postgres.url("postgres"), LocalPostgres.USER, postgres.password(), 0)) {
            try (Connection demoted = pool.getConnection()) {
                Sql.execute(demoted, "SET default_transaction_read_only = on");
            }
            writer = new HistoryWriter(pool, table, null, "topic", "topic-id", notices::add);
            send(Action.OPEN, plan(1, "a"), true);

            assertThatThrownBy(this::write)
                    .isInstanceOfSatisfying(
                            SQLException.class,
                            failure -> assertThat(Sql.isTransient(failure)).isTrue());
            write();
        }
        assertThat(plans()).containsExactly("a t");
    }

    private void mark(int partition, boolean begins) {
        Marker marker = new Marker(1, begins, 2);
        batch.add(
                partition,
                offset++,
                1000 + offset,
                ENCODER.key(marker.versionId()),
                null,
                HistoryHeaders.of("topic-id", marker));
    }

    @Test
    void anAmendmentWaitsThroughAChangeOfTypeAndEachVersionsLastRecordCounts() throws SQLException {
        writeInTurn(version(5, "n", "integer", 5L));
        mark(0, true);
        mark(1, true);
        send(0, Action.OPEN, version(1, "n", "integer", 1L).closedAt(Instant.ofEpochSecond(5)), true);
        send(0, Action.REVISE, version(5, "n", "integer", 6L), true);
        send(1, Action.REVISE, version(5, "n", "integer", 6L), true);
        write();
        mark(0, false);
        send(0, Action.CLOSE, version(5, "n", "integer", 6L).closedAt(Instant.ofEpochSecond(7)), false);
        send(0, Action.OPEN, version(7, "n", "numeric", "7.5"), true);
        write();
        assertThat(query("SELECT n FROM t")).containsExactly("5");
        assertThat(query("SELECT max(format) FROM annals_offsets")).containsExactly("3");

        mark(1, false);
        write();

        assertThat(query("SELECT n || ' ' || is_current FROM t ORDER BY valid_from"))
                .containsExactly("1 false", "6 false", "7.5 true");
        assertThat(query("SELECT n FROM t_replaced_1")).containsExactly("5");
        assertThat(query("SELECT max(format) FROM annals_offsets")).containsExactly("1");
        assertThat(StagedRows.upTo(sql, table, 1)).isEmpty();
    }

    @Test
    void rowsThatTheFirstFormatHasStagedAreAppliedWithTheRest() throws SQLException {
        writeInTurn(plan(5, "now"));
        mark(0, true);
        write();
        Sql.execute(sql, """
                INSERT INTO annals_staged SELECT 't', 1, 0, '1@' || second, false, false, jsonb_build_object('id', '1', 'plan', 'cell',
                  'version_id', '1@' || second, 'valid_from', to_timestamp(second)::text, 'valid_to', to_timestamp(second + 1)::text,
                  'version_seq', '0', 'is_current', 'false') FROM generate_series(3, 4) second""");
        send(Action.OPEN, plan(4, "typed").closedAt(Instant.ofEpochSecond(5)), true);
        mark(0, false);
        mark(1, false);
        write();

        assertThat(plans()).containsExactly("cell 4 f", "typed 5 f", "now t");
        assertThat(query("SELECT count(*) FROM annals_staged")).containsExactly("0");
    }
}
