package io.annals.source.capture;

import static io.annals.testing.Patience.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.annals.base.Messages;
import io.annals.config.ConfigFile;
import io.annals.kafka.TopicSpec;
import io.annals.postgres.Sql;
import io.annals.testing.Deployed;
import io.annals.testing.Deployment;
import io.annals.testing.Deployment.Running;
import io.annals.testing.Events;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import io.annals.testing.Workload;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real Debezium on a real source, which shares its database with the history. */
@Order(2)
class PostgresCaptureIT {
    private static final String ONE = "[{name: t, topic: $.public.t}]";
    private static final String TWO = "[{name: t, topic: $.public.t}, {name: later, topic: $.public.later}]";

    @Deployed
    private Deployment app;

    private List<String> differences(String columns) throws SQLException {
        String source = "SELECT (" + columns + ")::text FROM public.t";
        String history = "SELECT (" + columns + ")::text FROM history.t_current";
        return app.query(
                "(" + source + " EXCEPT ALL " + history + ") UNION ALL (" + history + " EXCEPT ALL " + source + ")");
    }

    private Workload workload(Workload.Transaction transaction) {
        return new Workload(2, () -> Servers.postgres().connect(app.name), transaction);
    }

    @Test
    void everydayTypesArriveExactlyFromTheSnapshotAndTheStream() throws Exception {
        app.execute("""
                CREATE TABLE t (id bigint PRIMARY KEY, a smallint, b boolean, c real, d float8, e numeric(18,2), f numeric, g date, h timestamp,
                    i timestamptz, j uuid, k json, l jsonb, m interval, n numeric(6,2)[], o bytea, tier text DEFAULT 'basic', "Odd name" text, secret text);
                INSERT INTO t VALUES (1, -5, true, 0.1, 1e300, 1234567890123456.78, 1.500, '0044-03-15 BC', '2026-03-29 01:30:00.123456', now(),
                    gen_random_uuid(), '{"b": 1,  "a": 2}', '{"b": 1,  "a": 2}', '1 year 2 mons -3 days 04:05:06.789', '{1.10,NULL}', '\\x00ff', NULL, '😀', 'hush');
                INSERT INTO t (id, c, e, f, g, h, i) VALUES (2, 'NaN', 'NaN', 'Infinity', 'infinity', '-infinity', 'infinity')""");
        String columns = "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, tier, \"Odd name\"";
        app.capture("", "[{name: t, topic: $.public.t, config: {omit_cols: secret}}]");
        app.caughtUp();
        app.execute("INSERT INTO t SELECT id + 10, " + columns + ", secret FROM t");
        app.caughtUp();

        assertThat(differences("id, " + columns)).isEmpty();
        String types =
                "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum BETWEEN 1 AND 18 AND attrelid = '%s'::regclass ORDER BY attnum";
        assertThat(app.query(types.formatted("history.t"))).isEqualTo(app.query(types.formatted("public.t")));
        assertThat(app.records("public.t"))
                .hasSize(4)
                .noneMatch(record -> new String(record.value(), UTF_8).contains("hush"));
        assertThat(app.query("SELECT schemaname || tablename FROM pg_publication_tables"))
                .containsExactly("publict");
    }

    @Test
    void aTableWithNoReplicaIdentityIsNeverPublished() throws Exception {
        app.execute(
                "CREATE TABLE t (id integer PRIMARY KEY DEFERRABLE); CREATE TABLE later (id integer); INSERT INTO later VALUES (1)");
        app.capture("", TWO);
        Ran ran = app.catchUp();

        assertThat(ran.status()).isEqualTo(1);
        assertThat(ran.err())
                .contains("ALTER TABLE t REPLICA IDENTITY FULL", "ALTER TABLE later REPLICA IDENTITY FULL");
        assertThat(
                        app.query(
                                "SELECT pubname FROM pg_publication UNION ALL SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
                .isEmpty();
        assertThat(app.query("UPDATE later SET id = 2 RETURNING id")).containsExactly("2");
    }

    @Test
    void aTableAddedLaterGetsItsSnapshotWhileTheOthersMissNothing() throws Exception {
        app.execute(
                "CREATE TABLE t (id integer PRIMARY KEY, n integer); CREATE TABLE later (id integer PRIMARY KEY); INSERT INTO later VALUES (1)");
        app.capture("", ONE);
        app.caughtUp();
        app.execute("INSERT INTO t VALUES (1, 1); UPDATE t SET n = 2; DELETE FROM t");
        app.capture("", TWO);

        try (Connection slow = Servers.postgres().connect(app.name)) {
            Sql.execute(slow, "BEGIN; INSERT INTO later VALUES (2)");
            Running job = app.start(true, "state");
            job.until(() -> assertThat(job.said()).contains("open transactions"));
            Sql.execute(slow, "COMMIT");
            assertThat(job.result().status()).isZero();
        }

        assertThat(app.query("SELECT operation || n FROM history.t ORDER BY valid_from, version_seq"))
                .containsExactly("I1", "U2", "D2");
        assertThat(app.query("SELECT operation || id FROM history.later ORDER BY id"))
                .containsExactly("R1", "R2");
        assertThat(app.caughtUp()).doesNotContain("snapshot");
    }

    @Test
    void aSnapshotThatIsCutOffLosesNoDelete() throws Exception {
        app.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 3000)");
        // Slow enough to be stopped half-way.
        app.capture(
                "snapshot.fetch.size: 10, max.batch.size: 10, max.queue.size: 20, snapshot.select.statement.overrides: public.t,"
                        + " snapshot.select.statement.overrides.public.t: 'SELECT id FROM t WHERE pg_sleep(0.01) IS NOT NULL'",
                ONE);
        Running job = app.start();
        job.until(() ->
                assertThat(app.query("SELECT id FROM history.t WHERE id = 1")).hasSize(1));
        job.stop();
        assertThat(app.records("public.t")).hasSizeLessThan(3000);
        app.execute("DELETE FROM t WHERE id = 1");

        app.capture("", ONE);
        app.caughtUp();
        assertThat(differences("id")).isEmpty();
    }

    @Test
    @Tag("slow")
    void aLargeSnapshotThatIsCutOffGoesOnWhereItWas() throws Exception {
        // The rows lie in the opposite of the key's order, and the statistics say that the table is large.
        app.execute(
                "CREATE TABLE t (id integer PRIMARY KEY, n integer) WITH (autovacuum_enabled = false);"
                        + " INSERT INTO t SELECT id, 0 FROM generate_series(30000, 1, -1) id; UPDATE pg_class SET reltuples = 50000 WHERE oid = 't'::regclass");
        app.capture("max.batch.size: 100, max.queue.size: 200", ONE);
        Running job = app.start();
        await().pollInterval(Duration.ofMillis(20))
                .ignoreExceptions()
                .until(() -> app.records("capture.ledger").stream()
                        .anyMatch(entry -> new String(entry.value(), UTF_8).contains("\"key\":\"20000\"")));
        job.stop();
        app.execute(
                "DELETE FROM t WHERE id IN (1, 29999); UPDATE t SET n = 1 WHERE id IN (2, 29998); UPDATE t SET id = 0 WHERE id = 30000");

        assertThat(app.caughtUp()).contains("goes on after 20,000 rows");

        assertThat(differences("id, n")).isEmpty();
        assertThat(app.records("public.t")).hasSizeLessThan(45_000);
    }

    @Test
    @Tag("slow")
    void theSlotMovesWhileTheTablesAreIdleAndItsLossIsNeverPassedOver() throws Exception {
        app.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)");
        app.capture("heartbeat.interval.ms: 200", ONE);
        Running job = app.start();
        job.until(() -> assertThat(differences("id")).isEmpty());
        app.execute("CREATE TABLE busy AS SELECT generate_series(1, 10000)");
        String written = app.query("SELECT pg_current_wal_lsn()").get(0);
        job.until(() -> assertThat(app.query("SELECT confirmed_flush_lsn >= '" + written
                        + "' FROM pg_replication_slots WHERE database = current_database()"))
                .containsExactly("t"));
        assertThat(app.start(false, "other").result())
                .matches(ran -> ran.status() == 1 && ran.err().contains("Only one copy"));
        job.stop();

        await().ignoreExceptions()
                .untilAsserted(() -> app.execute("SELECT pg_drop_replication_slot('annals_" + app.name + "')"));
        app.execute("INSERT INTO t VALUES (2)");
        assertThat(app.catchUp()).matches(ran -> ran.status() == 1 && ran.err().contains("set a new slot.name"));
        app.capture("slot.name: " + app.name + "_again", ONE);
        assertThat(app.caughtUp()).contains("warning: starting again");
        assertThat(differences("id")).isEmpty();
    }

    @Test
    @Tag("slow")
    void alterTableAndUnchangedLargeValuesUnderLoadOnFourPartitions() throws Exception {
        app.execute("""
                CREATE TABLE t (id integer PRIMARY KEY, n integer, price numeric(8,2), old text, body text, doc jsonb);
                ALTER TABLE t ALTER body SET STORAGE EXTERNAL, ALTER doc SET STORAGE EXTERNAL;
                INSERT INTO t SELECT id, 0, 1, 'x', repeat(md5(id::text), 200), jsonb_build_array(repeat('d', 5000), id) FROM generate_series(1, 50) id""");
        app.capture("topic.creation.default.partitions: 4", ONE);
        Running job = app.start();
        job.until(() -> assertThat(differences("id")).isEmpty());
        app.execute("CREATE VIEW theirs AS SELECT sum(n) FROM history.t_current");
        try (Workload workload = workload((sql, random) -> Sql.execute(
                sql,
                "UPDATE t SET n = n + 1, price = price + 0.01"
                        + (random.nextInt(10) == 0 ? ", body = repeat(md5(n::text), 200)" : "") + " WHERE id = "
                        + random.nextInt(1, 51)))) {
            for (String change : List.of(
                    "ADD tier text",
                    "ALTER n TYPE bigint",
                    "DROP old",
                    "ALTER price TYPE numeric(12,4)",
                    "ALTER n TYPE numeric")) {
                workload.awaitCommits(100);
                app.execute("ALTER TABLE t " + change);
            }
            app.execute("UPDATE t SET tier = 'gold', n = n + 5000000000.5, price = price + 0.0001");
            workload.awaitCommits(100);
        }

        job.until(() -> assertThat(differences("id, n, price, tier, body, doc")).isEmpty());
        assertThat(app.query("SELECT count(*) FROM history.t WHERE body IS NULL OR doc IS NULL "))
                .containsExactly("0");
        assertThat(app.query("SELECT count(DISTINCT id) FROM history.t WHERE old = 'x'"))
                .containsExactly("50");
        assertThat(app.query("TABLE theirs")).isEqualTo(app.query("SELECT sum(n) FROM public.t"));
        assertThat(app.records("public.t"))
                .anyMatch(record -> new String(record.value(), UTF_8).contains("__debezium_unavailable_value"));
    }

    @Test
    @Tag("slow")
    void truncatesWithReinsertsUnderLoad() throws Exception {
        app.execute(
                "CREATE TABLE t (id integer PRIMARY KEY, n integer); INSERT INTO t SELECT generate_series(1, 2000), 0");
        app.capture("", ONE);
        Running job = app.start();
        job.until(() -> assertThat(differences("id")).isEmpty());
        try (Workload workload = workload((sql, random) -> Sql.execute(
                sql,
                "INSERT INTO t VALUES (" + random.nextInt(2500) + ", 0) ON CONFLICT (id) DO UPDATE SET n = t.n + 1"))) {
            for (int round = 1; round <= 3; round++) {
                workload.awaitCommits(100);
                app.execute(
                        "BEGIN; TRUNCATE t; INSERT INTO t SELECT generate_series(1, 2000, " + round + "), 0; COMMIT");
            }
            workload.awaitCommits(100);
        }

        job.until(() -> assertThat(differences("id, n")).isEmpty());
        assertThat(app.query("SELECT count(DISTINCT valid_from) FROM history.t WHERE operation = 'T'"))
                .containsExactly("3");
    }

    @Test
    @Tag("slow")
    void aValueTooLargeForKafkaIsADeadLetterWithItsKeyUntilTheLimitIsRaised() throws Exception {
        app.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'small')");
        app.capture("", ONE);
        app.caughtUp();
        String huge =
                "(SELECT string_agg(encode(sha512(n::text::bytea), 'base64'), '') FROM generate_series(1, 370000) n)";
        app.execute("INSERT INTO t VALUES (2, " + huge + "); INSERT INTO t VALUES (3, 'after')");

        app.caughtUpPastBadRecords();

        assertThat(app.query("SELECT id FROM history.t ORDER BY id")).containsExactly("1", "3");
        assertThat(app.query("SELECT key || ' ' || detail FROM history.annals_incidents"))
                .singleElement(STRING)
                .startsWith("2 ")
                .contains("capture kept only its key", "max_record_size");

        app.capture("", ONE + "\nmax_record_size: 40MB");
        app.execute("UPDATE t SET v = v || '!' WHERE id = 2");
        app.caughtUp();
        assertThat(differences("id, md5(v)")).isEmpty();
    }

    @Test
    @Tag("slow")
    void aLedgerWithoutTablesGoesOnWithNoSnapshot() throws Exception {
        app.execute("CREATE TABLE t (id integer PRIMARY KEY, old text, n integer); INSERT INTO t VALUES (1, 'a', 0)");
        app.capture("", ONE);
        app.caughtUp();
        Ledger ledger = CaptureLog.ledger(
                        app.cluster,
                        ConfigFile.read(
                                app.folder.resolve("annals.yml"),
                                ConfigFile.Use.WITH_SERVERS,
                                Map.of(),
                                Messages.none()))
                .orElseThrow();
        app.admin.deleteTopics(List.of(app.topic("capture.ledger"))).all().get();
        await().ignoreExceptions()
                .untilAsserted(() -> app.cluster
                        .maker()
                        .ensure(List.of(TopicSpec.compacted(app.topic("capture.ledger"), 1, 1 << 20))));
        app.send(new ProducerRecord<>(
                app.topic("capture.ledger"),
                Deployment.bytes("ledger"),
                Deployment.bytes(Events.json(
                        "{'format':1,'source':'%s','generation':'%s','begun':true,'snapshotted':['public.t']}"
                                .formatted(ledger.source(), ledger.generation())))));
        app.flush();
        app.execute("UPDATE t SET old = 'b', n = 1");
        app.execute("ALTER TABLE t DROP old");
        app.execute("UPDATE t SET n = 2");

        assertThat(app.caughtUp()).doesNotContain("snapshot", "lost");
        assertThat(app.query("SELECT concat(old, n) FROM history.t ORDER BY valid_from"))
                .containsExactly("a0", "b1", "2");
    }
}
