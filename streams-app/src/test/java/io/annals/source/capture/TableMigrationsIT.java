package io.annals.source.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.annals.testing.Deployed;
import io.annals.testing.Deployment;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What befalls a PostgreSQL table as a whole, under real capture. */
@Tag("slow")
@Order(1)
class TableMigrationsIT {
    @Deployed
    private Deployment app;

    private static final String TABLE =
            "CREATE TABLE t (id integer PRIMARY KEY, v text NOT NULL); INSERT INTO t SELECT n, 'v' || n FROM generate_series(1, 20) n";

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void aTableThatIsMadeAgainOrSwappedInIsReadAnew(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up).begin(TABLE, "");
        source.run("UPDATE t SET v = 'last words' WHERE id = 20", "DROP TABLE t");
        source.assertStops("the source has no table public.t any more");
        assertThat(source.versions("id", "v")).contains("U 20 last words");
        source.run(
                "CREATE TABLE t (v text, id integer PRIMARY KEY); INSERT INTO t VALUES ('v1', 1), ('new', 2), ('new', 30)");
        source.settle();
        source.assertEqual("id, v");
        source.assertIncident("gap", "dropped and made again");
        source.assertIncident("stop", "no table public.t");

        source.run(
                "CREATE TABLE staged (id integer PRIMARY KEY, v text); INSERT INTO staged VALUES (1, 'v1'), (3, 'swapped')",
                "BEGIN; ALTER TABLE t RENAME TO old; ALTER TABLE staged RENAME TO t; COMMIT",
                "UPDATE old SET v = 'not ours'");
        source.settle();
        source.run("INSERT INTO t VALUES (4, 'later')");
        source.settle();
        source.assertEqual("id, v");
        assertThat(source.versions("id", "v"))
                .filteredOn(version -> version.contains(" 1 ") || version.contains("not ours"))
                .containsExactly("R 1 v1");
        assertThat(app.query("SELECT tablename FROM pg_publication_tables")).containsExactlyInAnyOrder("t", "other");
    }

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void aPublicationOfTheUsersIsNeverAltered(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up)
                .with("publication.name: theirs")
                .begin(TABLE + "; CREATE PUBLICATION theirs FOR TABLE t, other", "");
        source.run(
                "BEGIN; DROP TABLE t; CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'new'); COMMIT");
        String statement = "ALTER PUBLICATION \"theirs\" ADD TABLE ONLY \"public\".\"t\"";
        source.assertStops(statement);
        source.run(statement);
        source.settle();
        source.assertEqual("id, v");

        source.run("ALTER TABLE t REPLICA IDENTITY NOTHING");
        source.assertStops("They fail now");
        assertThat(app.query("SELECT tablename FROM pg_publication_tables")).containsExactlyInAnyOrder("t", "other");
    }

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void aRenamedTableStopsOnlyItsOwnHistoryUntilTheTopicIsChanged(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up).begin(TABLE, "");
        source.run(
                "UPDATE t SET v = 'before' WHERE id = 1",
                "ALTER TABLE t RENAME TO clients",
                "UPDATE clients SET v = 'after' WHERE id = 1");
        source.assertStops("renamed to public.clients", "set topic: " + app.topic("public.clients"));
        assertThat(app.annals("status").out()).contains("stopped", "renamed to public.clients");
        source.run("UPDATE clients SET v = 'while stopped' WHERE id = 1");
        source.configureAll("{name: t, topic: $.public.clients}", "");
        source.settle();
        source.run("BEGIN; TRUNCATE clients; INSERT INTO clients VALUES (2, 'again'); COMMIT");
        source.settle();

        assertThat(source.versions("id", "v"))
                .startsWith("R 1 v1", "U 1 before", "U 1 after", "U 1 while stopped", "T 1 while stopped");
        source.assertEqual("id, v", "clients");
        assertThat(source.incidents()).noneMatch(incident -> incident.startsWith("gap"));
        assertThat(app.amend("replay", "t").get("keys").asInt()).isZero();
        assertThat(app.annals("status").status()).isZero();
    }

    @Test
    void whatWasWrittenUnderAnotherNameOrOutsideThePublicationIsAGap() throws Exception {
        LiveSource source = new LiveSource(app, false).begin(TABLE, "");
        source.run("ALTER TABLE t RENAME TO x", "DELETE FROM x WHERE id = 1", "ALTER TABLE x RENAME TO t");
        source.settle();
        source.assertIncident("gap", "another name");
        String publication = "ALTER PUBLICATION annals_" + app.name;
        source.run(publication + " DROP TABLE t", "DELETE FROM t WHERE id = 2", publication + " ADD TABLE t");
        source.settle();
        source.assertIncident("gap", "out of the publication");
        source.assertEqual("id, v");
    }

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void anotherReplicaIdentityNeverMakesUpAKey(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up)
                .begin(TABLE + "; INSERT INTO t VALUES (0, 'zero'); CREATE UNIQUE INDEX by_v ON t (v)", "");
        source.run(
                "ALTER TABLE t REPLICA IDENTITY USING INDEX by_v",
                "DELETE FROM t WHERE id = 5",
                "UPDATE t SET v = 'other' WHERE id = 6");
        source.assertStops("replica identity without its primary key");
        source.run("ALTER TABLE t REPLICA IDENTITY DEFAULT");
        source.settle();
        source.assertEqual("id, v");
        source.assertIncident("dead_letter", "names no key");

        source.run(
                "BEGIN; ALTER TABLE t REPLICA IDENTITY USING INDEX by_v; DELETE FROM t WHERE id = 7; ALTER TABLE t REPLICA IDENTITY DEFAULT; COMMIT");
        if (up) {
            source.settle();
        } else {
            app.caughtUpPastBadRecords();
        }
        source.assertEqual("id, v");
        assertThat(source.versions("id", "v")).startsWith("R 0 zero", "R 1 v1");
    }

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void aTableThatLosesItsReplicaIdentityIsUnpublishedAtOnce(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up).begin(TABLE, "");
        source.run(
                "UPDATE t SET v = 'kept' WHERE id = 1",
                "DELETE FROM t WHERE id = 3",
                "ALTER TABLE t DROP CONSTRAINT t_pkey");
        source.assertStops("has no replica identity");
        source.assertIncident("gap", "out of the publication");
        source.run(
                "UPDATE t SET v = 'unseen' WHERE id = 1",
                "DELETE FROM t WHERE id = 2",
                "ALTER TABLE t ADD PRIMARY KEY (id)");
        source.settle();

        source.assertEqual("id, v");
        assertThat(source.versions("id", "v"))
                .startsWith("R 1 v1", "U 1 kept", "R 1 unseen", "R 2 v2", "M 2 v2", "R 3 v3", "D 3 v3");
    }

    @ParameterizedTest(name = "run is up: {0}")
    @ValueSource(booleans = {true, false})
    void aHistoryThatIsPutBackHasAGapAndLosesItsVanishedRows(boolean up) throws Exception {
        LiveSource source = new LiveSource(app, up).begin(TABLE, "");
        source.configureAll("", "");
        app.caughtUp();
        source.run("DELETE FROM t WHERE id < 3", "UPDATE t SET v = 'meanwhile' WHERE id = 3");
        source.configure("");
        source.settle();
        source.assertEqual("id, v");
        source.assertIncident("gap", "not been captured for a while");
        await().untilAsserted(() -> assertThat(
                        app.query(
                                "SELECT source_to >= (SELECT valid_from FROM history.t WHERE v = 'meanwhile') FROM history.annals_incidents WHERE kind = 'gap'"))
                .as("the gap lasts until the table has been read again")
                .containsExactly("t"));

        source.configureAll("", "");
        app.caughtUp();
        source.run("DELETE FROM t WHERE id < 15");
        source.configure("");
        source.assertStops("the source lacks 12 of the 18 live keys");
        assertThat(app.annals("status").status()).isOne();
        assertThat(
                        app.query(
                                "SELECT count(*) || ' ' || (SELECT caught_up FROM history.annals_status WHERE history = 't') FROM history.t_current"))
                .containsExactly("18 false");
        app.amend("reconcile", "t", "--max-fraction", "1", "--wait", "1", "--execute");
        source.settle();
        source.assertEqual("id, v");
    }
}
