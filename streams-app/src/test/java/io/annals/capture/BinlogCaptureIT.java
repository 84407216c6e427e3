package io.annals.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.annals.postgres.Sql;
import io.annals.testing.BinlogServer;
import io.annals.testing.Cases;
import io.annals.testing.Deployment;
import io.annals.testing.Deployment.Running;
import io.annals.testing.Ran;
import io.annals.testing.Tools;
import io.annals.testing.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real MariaDB and MySQL servers, where the machine has them. */
@Tag("slow")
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
        }
    }
}
