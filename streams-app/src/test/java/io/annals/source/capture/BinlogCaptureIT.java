package io.annals.source.capture;

import static io.annals.testing.Patience.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.annals.kafka.Topic;
import io.annals.postgres.Sql;
import io.annals.testing.BinlogServer;
import io.annals.testing.Cases;
import io.annals.testing.Deployment;
import io.annals.testing.Deployment.Running;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import io.annals.testing.Tools;
import io.annals.testing.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real MariaDB and MySQL servers, where the machine has them. */
@Tag("slow")
@Order(1)
class BinlogCaptureIT {
    private static final String ROWS = "SELECT concat_ws(' ', id, n, price, big, born) FROM %s ORDER BY id";

    @TempDir
    Path folder;

    private static void configure(Deployment app, BinlogServer server, String connector, String histories)
            throws IOException {
        app.configure(server.captureBlock(connector, "$") + "histories: [" + histories + "]");
    }

    @ParameterizedTest
    @CsvSource({"mariadb, mariadbd, mariadb.MariaDbConnector", "mysql, mysqld, mysql.MySqlConnector"})
    void everyChangeArrivesOnceThroughRestartsDdlAndATruncate(String scheme, String program, String connector)
            throws Exception {
        try (BinlogServer server = new BinlogServer(scheme, Tools.find(program), folder);
                Connection source = server.connect();
                Deployment app = new Deployment(folder)) {
            Sql.execute(source, """
                    CREATE TABLE t (id int PRIMARY KEY, n int, price decimal(18,2), big bigint unsigned, born date);
                    INSERT INTO t VALUES (1, 0, 1234567890123456.78, 18446744073709551615, '0050-01-02'), (2, 0, NULL, 1, NULL), (3, 0, -0.01, 0, '2026-03-29');
                    CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1), (2)""");
            String recorded = Files.readString(Cases.FOLDER.resolve("my-types/source.sql"));
            Sql.execute(source, "SET sql_mode = ''; " + recorded.substring(0, recorded.indexOf("-- >>>")));
            configure(app, server, connector, "{name: t, topic: $.shop.t}");
            app.caughtUp();
            assertThat(app.query(ROWS.formatted("history.t_current")))
                    .isEqualTo(Sql.texts(source, ROWS.formatted("t")));

            configure(
                    app,
                    server,
                    connector,
                    "{name: t, topic: $.shop.t}, {name: later, topic: $.shop.later}, {name: samples, topic: $.shop.samples}");
            try (Workload workload = new Workload(
                    2,
                    server::connect,
                    (sql, random) -> Sql.execute(
                            sql,
                            "UPDATE t SET n = n + 1 WHERE id = " + random.nextInt(1, 4)
                                    + "; UPDATE t SET n = n WHERE id = 0"))) {
                Running job = app.start();
                job.until(
                        () -> assertThat(app.query("SELECT id FROM history.t")).hasSizeGreaterThan(100));
                job.stop();
                Sql.execute(source, "ALTER TABLE t MODIFY n bigint; FLUSH LOGS");
                workload.awaitCommits(100);
            }
            app.caughtUp();
            assertThat(app.query(ROWS.formatted("history.t_current")))
                    .isEqualTo(Sql.texts(source, ROWS.formatted("t")));
            assertThat(
                            app.query(
                                    "SELECT id FROM (SELECT id, n, row_number() OVER (PARTITION BY id ORDER BY valid_from, version_seq) FROM history.t) v WHERE n <> row_number - 1"))
                    .isEmpty();
            assertThat(app.query("SELECT id FROM history.later ORDER BY id")).containsExactly("1", "2");

            Sql.execute(source, "TRUNCATE t; INSERT INTO t (id, n) VALUES (2, 0); UPDATE t SET id = 9");
            app.caughtUp();
            assertThat(app.query("SELECT id || operation FROM history.t WHERE valid_to IS NULL ORDER BY id"))
                    .containsExactly("1T", "2D", "3T", "9I");

            Ran sound = app.annals("verify", "--source", server.url());
            assertThat(sound.status()).as(sound.out() + sound.err()).isZero();
            assertThat(sound.out()).doesNotContain("not compared");
            Sql.execute(
                    source,
                    "SET sql_log_bin = 0; DELETE FROM later WHERE id = 1; UPDATE samples SET c_time = '13:14:15.123457', c_float = 0.10000001, c_blob = 'x' WHERE id = 1");
            assertThat(app.annals("verify", "--source", server.url()).out())
                    .contains("later: 1 fault", "not in source", "samples: 1 fault", "c_time, c_float, c_blob");

            Sql.execute(
                    source,
                    "CREATE TEMPORARY TABLE copied SELECT * FROM samples; UPDATE copied SET id = id + 100; INSERT INTO samples SELECT * FROM copied; SET sql_log_bin = 1");
            app.amend("reconcile", "samples", "--source", server.url(), "--wait", "1", "--execute");
            assertThat(app.annals("verify", "-s", "samples", "--source", server.url())
                            .out())
                    .contains("no faults");
            // A zero date that may not be NULL is 1970 to Debezium, and NULL here.
            assertThat(app.query("""
    SELECT concat_ws(' ', sent.id, key, value, to_jsonb(copy) -> key)
    FROM history.samples_current sent JOIN history.samples_current copy ON copy.id = sent.id + 100, jsonb_each(to_jsonb(sent))
    WHERE key LIKE 'c\\_%' AND key NOT LIKE '%nn' AND value <> to_jsonb(copy) -> key""")).isEmpty();

            if (scheme.equals("mariadb")) {
                assertRefused(app, source, "log_bin_compress = ON");
            }
        }
    }

    @Test
    void aPatternTakesUpLaterTablesAndTheHistoriesAreRecoveredAfterALoss() throws Exception {
        try (BinlogServer server = new BinlogServer("mariadb", Tools.find("mariadbd"), folder);
                Connection source = server.connect();
                Deployment app = new Deployment(folder)) {
            Sql.execute(
                    source,
                    "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0); CREATE TABLE keyless (n int); CREATE TABLE vacant (id int PRIMARY KEY, at datetime, yes bit(1))");
            configure(app, server, "mariadb.MariaDbConnector", "{topic_pattern: '$\\.shop\\..*'}");
            Running job = app.startCheckingOften();
            job.until(() -> assertThat(
                            app.query("SELECT count(*) FROM history.t UNION ALL SELECT count(at) FROM history.vacant"))
                    .containsExactly("2", "0"));

            Sql.execute(
                    source,
                    "CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1); INSERT INTO vacant VALUES (1, now(), 1)");
            job.until(() -> assertThat(
                            app.query(
                                    "SELECT id FROM history.later_current UNION ALL SELECT id FROM history.vacant_current WHERE yes AND at IS NOT NULL"))
                    .containsExactly("1", "1"));
            assertThat(job.stop().err()).containsOnlyOnce("keyless is not kept");

            app.cluster.topics().names().stream()
                    .filter(name -> name.startsWith(app.topic("")))
                    .forEach(app.cluster.topics()::delete);
            Sql.execute(source, "DELETE FROM t WHERE id = 1; UPDATE t SET n = 5");
            Ran recovered = app.annals("recover", "--execute");
            assertThat(recovered.out()).as(recovered.err()).contains("later: recover is done", "A gap is recorded");
            app.caughtUp();

            assertThat(app.query("SELECT concat(id, n, operation) FROM history.t ORDER BY id, valid_from, version_seq"))
                    .containsExactly("10R", "10M", "20R", "25R");
            assertThat(app.annals("verify", "--source", server.url()).status()).isZero();
        }
    }

    /** The same server under another id stands for the replica. MariaDB always has GTIDs. */
    @ParameterizedTest
    @CsvSource({"mariadb, mariadbd, mariadb.MariaDbConnector, 0", "mysql, mysqld, mysql.MySqlConnector, 1"})
    void afterAFailoverNoRowIsSkippedAndWithoutGtidsThereIsAGap(
            String scheme, String program, String connector, int gaps) throws Exception {
        try (BinlogServer server = new BinlogServer(scheme, Tools.find(program), folder);
                Connection source = server.connect();
                Deployment app = new Deployment(folder)) {
            if (gaps > 0) {
                Sql.execute(
                        source,
                        "SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = OFF_PERMISSIVE; SET GLOBAL gtid_mode = OFF");
            }
            Sql.execute(source, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)");
            configure(app, server, connector, "{name: t, topic: $.shop.t}");
            app.caughtUp();
            // As if it had stopped within a transaction that has more events on this server than on the next.
            List<ConsumerRecord<byte[], byte[]>> offsets = app.records("capture.offsets");
            ConsumerRecord<byte[], byte[]> last = offsets.get(offsets.size() - 1);
            ObjectNode within = ((ObjectNode) Ran.parse(new String(last.value(), UTF_8)))
                    .put("event", 50)
                    .put("row", 1);
            app.send(new ProducerRecord<>(last.topic(), last.key(), Deployment.bytes(within.toString())));
            app.flush();
            Sql.execute(
                    source,
                    "SET GLOBAL server_id = 2; INSERT INTO t VALUES (2, 2), (3, 3); DELETE FROM t WHERE id = 1");

            assertThat(app.caughtUp()).contains("the source is now the server 2, in place of 1");

            assertThat(app.query("SELECT id FROM history.t_current ORDER BY id"))
                    .containsExactly("2", "3");
            assertThat(app.query("SELECT detail FROM history.annals_incidents WHERE kind = 'gap'"))
                    .hasSize(gaps);
        }
    }

    @Test
    void compressedTransactionsLoseNothingWhenCaptureIsKilledInsideThem() throws Exception {
        try (BinlogServer server = new BinlogServer("mysql", Tools.find("mysqld"), folder);
                Connection source = server.connect();
                Deployment app = new Deployment(folder)) {
            Sql.execute(source, """
                    CREATE TABLE t (id int PRIMARY KEY, n int, doc json, seen int);
                    INSERT INTO t VALUES (0, 0, '{"a": 1.0, "b": [1e30, "x y", 1.5e-7, 0.1, 18446744073709551615, "é"]}', 0)""");
            app.configure(server.captureBlock("mysql.MySqlConnector", "$")
                            .replace("}", ", offset.flush.interval.ms: 0, max.batch.size: 50}")
                    + "histories: [{name: t, topic: $.shop.t, config: {exclude_cols: seen}}]");
            app.caughtUp();
            Sql.execute(
                    source,
                    """
                    SET SESSION binlog_transaction_compression = ON;
                    UPDATE t SET seen = 1;
                    BEGIN; INSERT INTO t (id, n) VALUES (-1, 0); DELETE FROM t WHERE id = -1; COMMIT;
                    BEGIN; INSERT INTO t (id, n) WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 40) SELECT id, 0 FROM ids;
                    """ + ("UPDATE t SET n = n + 1 WHERE id > 0;".repeat(100) + "COMMIT; BEGIN;").repeat(3) + "COMMIT");
            Topic changes = app.cluster.topics().find(app.topic("shop.t")).orElseThrow();
            Map<String, String> driver = Map.of(
                    "ANNALS_CLASSPATH",
                    Class.forName("com.mysql.cj.jdbc.Driver")
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .getPath());
            for (long reached : List.of(1000L, 5000L)) {
                try (Program run = Program.start(folder, driver, "run", "-c", "state.yml")) {
                    await().pollInterval(Duration.ofMillis(5))
                            .until(() -> app.cluster.topics().ends(changes).get(0) > reached);
                    run.kill();
                }
                assertThat(app.cluster.topics().ends(changes).get(0))
                        .as("killed in mid-transaction")
                        .isLessThan(12_000);
            }

            app.caughtUp();

            assertThat(
                            app.query(
                                    "SELECT count(DISTINCT n) || ' ' || max(n) FILTER (WHERE is_current) FROM history.t WHERE id > 0 GROUP BY id"))
                    .hasSize(40)
                    .containsOnly("301 300");
            assertThat(app.query(
                            "SELECT id || operation FROM history.t WHERE id <= 0 ORDER BY id, valid_from, version_seq"))
                    .containsExactly("-1I", "-1D", "0R");

            Sql.execute(source, "USE mysql; TRUNCATE shop.t");
            app.caughtUp();
            assertThat(app.query("SELECT id FROM history.t_current")).isEmpty();

            assertRefused(app, source, "binlog_row_value_options = PARTIAL_JSON");
        }
    }

    private static void assertRefused(Deployment app, Connection source, String setting) throws Exception {
        Sql.execute(source, "SET GLOBAL " + setting);
        String cause = "the source has " + setting.replace(" ", "");
        Ran run = app.catchUp();
        assertThat(run.status()).isOne();
        assertThat(run.err()).contains(cause);
        assertThat(app.annals("debug").out()).contains(cause);
    }

    @ParameterizedTest
    @CsvSource({"mariadb, mariadbd, mariadb.MariaDbConnector", "mysql, mysqld, mysql.MySqlConnector"})
    void migrationsAreFollowedByTheirDdl(String scheme, String program, String connector) throws Exception {
        try (BinlogServer server = new BinlogServer(scheme, Tools.find(program), folder);
                Connection source = server.connect();
                Deployment app = new Deployment(folder)) {
            Sql.execute(
                    source,
                    "CREATE TABLE t (id int PRIMARY KEY, nm text, n int, ssn text); INSERT INTO t VALUES (1, 'a', 1, 'hush'), (2, 'z', 9, 'hush')");
            configure(app, server, connector, "{name: t, topic: $.shop.t, config: {omit_cols: ssn}}");
            app.caughtUp();
            Sql.execute(
                    source,
                    "UPDATE t SET nm = 'b' WHERE id = 1; ALTER TABLE t CHANGE nm name text, RENAME COLUMN ssn TO tax_id; UPDATE t SET name = 'c' WHERE id = 1");
            Running job = app.startCheckingOften();
            job.until(() -> assertThat(app.query("SELECT name FROM history.t")).hasSize(4));
            Sql.execute(
                    source,
                    "ALTER TABLE t RENAME COLUMN n TO x, RENAME COLUMN name TO n; ALTER TABLE t RENAME COLUMN x TO name, RENAME COLUMN id TO cid; UPDATE t SET name = 2 WHERE cid = 1");
            job.until(() -> assertThat(
                            app.query("SELECT n || name FROM history.t WHERE cid = 1 ORDER BY valid_from, version_seq"))
                    .containsExactly("a1", "b1", "c1", "c2"));
            job.stop();

            Sql.execute(
                    source,
                    "ALTER TABLE t ADD tier varchar(9) DEFAULT 'basic'; CREATE TABLE staged LIKE t; INSERT INTO staged SELECT * FROM t WHERE cid = 1; RENAME TABLE t TO old, staged TO t; UPDATE old SET n = 'not ours'; DROP TABLE old");
            app.caughtUp();
            assertThat(app.query("SELECT cid || n || tier FROM history.t_current"))
                    .containsExactly("1cbasic");
            assertThat(app.query("SELECT detail FROM history.annals_incidents WHERE kind = 'gap'"))
                    .singleElement(STRING)
                    .contains("another table has taken its name");

            Sql.execute(source, "RENAME TABLE t TO clients; UPDATE clients SET n = 'd'");
            assertThat(app.catchUp().err()).contains("set topic: " + app.topic("shop.clients"));
            configure(app, server, connector, "{name: t, topic: $.shop.clients, config: {omit_cols: ssn}}");
            app.caughtUp();
            Sql.execute(source, "RENAME TABLE clients TO people; UPDATE people SET n = 'e'");
            configure(app, server, connector, "{name: t, topic: $.shop.people, config: {omit_cols: ssn}}");
            app.caughtUp();
            assertThat(app.query("SELECT n FROM history.t WHERE tier IS NOT NULL ORDER BY valid_from, version_seq"))
                    .containsExactly("c", "d", "e");
            assertThat(app.records("shop.t"))
                    .noneMatch(record ->
                            record.value() != null && new String(record.value(), UTF_8).matches(".*(hush|not ours).*"));

            Sql.execute(
                    source,
                    "ALTER TABLE people RENAME COLUMN n TO tier, RENAME COLUMN tier TO n; UPDATE people SET tier = 'f'");
            Ran swapped = app.catchUp();
            assertThat(swapped.status()).isOne();
            assertThat(swapped.err()).contains("swaps their names", "set a new database.server.id");
            app.configure(
                    server.captureBlock(connector, "$").replace("topic.prefix", "database.server.id: 77, topic.prefix")
                            + "histories: [{name: t, topic: $.shop.people, config: {omit_cols: tax_id}}]");
            app.caughtUp();
            assertThat(app.query("SELECT n || tier FROM history.t_current")).containsExactly("basicf");
        }
    }
}
