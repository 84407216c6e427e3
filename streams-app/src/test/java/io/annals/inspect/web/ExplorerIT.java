package io.annals.inspect.web;

import static io.annals.testing.Events.delete;
import static io.annals.testing.Events.insert;
import static io.annals.testing.Events.update;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.annals.base.Messages;
import io.annals.base.OutputFormat;
import io.annals.inspect.query.ReadOnlyDatabase;
import io.annals.inspect.query.RowFilter;
import io.annals.inspect.query.RowsAsOf;
import io.annals.inspect.query.Show;
import io.annals.postgres.Sql;
import io.annals.testing.Deployment;
import io.annals.testing.Events;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routes and {@code show}, on tables of every form that one run has made from the same changes. */
@Tag("slow")
class ExplorerIT {
    private static final String LONG = "x".repeat(3000);
    private static final String ODD_KEY = "a\\|b\\\\|7";
    private static final String ODD = "/o%2Fd+d%20%3F";

    @TempDir
    static Path folder;

    @AutoClose
    private static Deployment app;

    @AutoClose
    private static Served served;

    @BeforeAll
    static void makeHistories() throws Exception {
        app = new Deployment(folder);
        List.of("in", "odd", "dated", "empty", "mixed").forEach(topic -> app.createTopic(topic, 1));
        app.configure("""
                http: {port: 0}
                histories:
                  - {name: t, topic: $.in}
                  - name: renamed
                    topic: $.in
                    config: {layout: dbt, hard_deletes: invalidate, valid_to_current: '9999-12-31',
                             snapshot_meta_column_names: {dbt_valid_to: 'End "at"?', version_seq: n, operation: kind}}
                  - {name: adopted, topic: $.in, config: {layout: dbt, unique_key: id}}
                  - {name: 'o/d+d ?', topic: $.odd, config: {extra_columns: [unknown_columns]}}
                  - {name: dated, topic: $.dated, config: {order_by: valid_time, updated_at: at, bitemporal: true}}
                  - {name: empty, topic: $.empty}
                  - {name: mixed, topic: $.mixed}
                """);
        app.execute("""
                CREATE SCHEMA history;
                CREATE TABLE history.adopted AS SELECT 9 AS id, 'old'::varchar(30) AS plan, 'a9' AS dbt_scd_id, t AS dbt_updated_at,
                    t AS dbt_valid_from, NULL::timestamp AS dbt_valid_to, 'False' AS dbt_is_deleted FROM (VALUES (timestamp '1970-01-01 00:00:01')) v (t)""");
        app.send("{'id':1}", insert(10, plan(1, "Pro")), update(20, plan(1, "Enterprise")), update(30, plan(1, "Pro")));
        app.send("{'id':2}", insert(10, plan(2, "Free")), delete(40, "{'id':2}"), insert(50, plan(2, "Pro")));
        app.send("{'id':10}", insert(22, plan(10, "Trial")), delete(24, "{'id':10}"));
        app.send(
                "{'id':3}",
                insert(25, plan(3, "=1+1")),
                update(60, plan(3, "\\u001b[2J\\u009b\\nx")),
                "{'op':'u','after':7}");
        String oddRow = "{'a\\\"?':'a|b\\\\','{d}':7,'valid_from':%s,'-=':'%s'}";
        send(
                "odd",
                "{'a\\\"?':'a|b\\\\','{d}':7}",
                insert(10, oddRow.formatted("-1.50", LONG + "a")),
                update(20, oddRow.formatted("-1.5000", LONG + "b")));
        send("odd", "{'a\\\"?':'b','{d}':1}", insert(10, "{'a\\\"?':'b','{d}':1,'valid_from':null,'-=':''}"));
        send(
                "dated",
                "{'id':1}",
                insert(100, price(100, 100)),
                update(300, price(120, 300)),
                update(400, price(80, 200)));
        List<String> words = List.of("'b_'", "null", "''", "'100%'", "'bb'");
        for (int id = 0; id < 12; id++) {
            String row = "{'id':%d,'n':%s,'word':%s}".formatted(id, id % 4 == 3 ? null : id % 4, words.get(id % 5));
            send("mixed", "{'id':" + id + "}", insert(10, row));
        }
        app.amend("adopt", "adopted", "--execute");
        app.caughtUpPastBadRecords();
        served = new Served(folder.resolve("annals.yml"));
    }

    private static String plan(int id, String plan) {
        return "{'id':" + id + ",'plan':'" + plan + "'}";
    }

    private static String price(int price, int second) {
        return "{'id':1,'price':" + price + ",'at':'" + at(second) + "'}";
    }

    private static Instant at(int second) {
        return Instant.ofEpochSecond(second);
    }

    private static void send(String topic, String key, String... values) {
        for (String value : values) {
            app.send(new ProducerRecord<>(
                    app.topic(topic), Deployment.bytes(Events.json(key)), Deployment.bytes(value)));
        }
        app.flush();
    }

    /** Each item as the values at these pointers. Times are seconds, and what is absent is "-". */
    private static List<String> lines(JsonNode items, String pointers) {
        return items.valueStream()
                .map(item -> Stream.of(pointers.split(" "))
                        .map(pointer -> item.at("/" + pointer).isMissingNode()
                                ? "-"
                                : item.at("/" + pointer).asText("-"))
                        .map(text -> text.startsWith("1970-")
                                ? Long.toString(Instant.parse(text).getEpochSecond())
                                : text)
                        .collect(joining(" ")))
                .toList();
    }

    /** A route's items, fetched one a page. */
    private static JsonNode paged(String route, String list, Object... parameters) throws Exception {
        ArrayNode all = Ran.JSON.createArrayNode();
        List<Object> place = List.of();
        while (true) {
            JsonNode page = served.json(
                    route,
                    Stream.of(List.of(parameters), List.of("limit", 1), place)
                            .flatMap(List::stream)
                            .toArray());
            assertThat(page.get(list)).hasSize(1);
            all.add(page.get(list).get(0));
            if (page.get("next").isNull()) {
                return all;
            }
            place = List.of("after", page.get("next").asText());
        }
    }

    @Test
    void everyFormGivesTheSameRowsAtAMoment() throws Exception {
        for (String history : List.of("/t", "/renamed", "/adopted")) {
            assertThat(lines(
                            paged(history + "/rows", "rows", "as_of", "1970-01-01T01:00:23+01:00"),
                            "key values/plan valid_from valid_to"))
                    .filteredOn(line -> !line.equals("9 old 1 -"))
                    .as(history)
                    .containsExactly("1 Enterprise 20 30", "2 Free 10 40", "10 Trial 22 24");
            assertThat(lines(
                            served.json(history + "/rows", "as_of", at(40), "limit", 2)
                                    .get("rows"),
                            "key valid_to"))
                    .containsExactly("1 -", "3 60");
            assertThat(lines(served.json(history + "/rows").get("columns"), "name is_key"))
                    .containsExactly("id true", "plan false");
        }
        assertThat(lines(served.json("/adopted/rows", "as_of", at(1)).get("rows"), "key values/plan"))
                .containsExactly("9 old");
    }

    @Test
    void aTimelineHasOldAndNewValuesAndTombstonesOrGaps() throws Exception {
        String shown = "event valid_from valid_to in_force gap_from differences/0/before differences/0/after";
        for (String history : List.of("/t", "/adopted")) {
            assertThat(lines(paged(history + "/versions", "versions", "key", "002"), shown))
                    .containsExactly(
                            "returned 50 - true - Free Pro", "deleted 40 50 false - - -", "created 10 40 false - - -");
        }
        assertThat(lines(paged("/renamed/versions", "versions", "key", 2), shown))
                .containsExactly("returned 50 - true 40 Free Pro", "created 10 40 false - - -");
        assertThat(lines(
                        served.json("/t/versions", "key", 1, "as_of", at(20), "limit", 1)
                                .get("versions"),
                        shown))
                .containsExactly("changed 20 30 true - Pro Enterprise");
    }

    @Test
    void changesIncludeWhatChangedBackAndWhatCameAndWent() throws Exception {
        String shown = "key change versions differences/0/before differences/0/after";
        for (String history : List.of("/t", "/adopted")) {
            assertThat(lines(paged(history + "/changes", "changes", "from", at(10), "to", at(40)), shown))
                    .containsExactly(
                            "1 reverted 2 - -", "2 removed 1 Free -", "3 added 1 - =1+1", "10 transient 2 - -");
        }
        assertThat(lines(
                        served.json("/renamed/changes", "from", at(25), "to", at(45))
                                .get("changes"),
                        shown))
                .containsExactly("1 changed 1 Enterprise Pro", "2 removed 0 Free -");
        assertThat(served.json("/renamed/changes", "from", at(60), "to", "9999-12-31")
                        .get("changes"))
                .isEmpty();
    }

    @Test
    void everyFormGivesTheSameKindsAndStepsAndFiltersByThem() throws Exception {
        for (String history : List.of("/t", "/renamed", "/adopted")) {
            assertThat(served.text(history + "/steps.csv", "from", at(10), "to", at(55))
                            .replace("\"", "")
                            .replace("1970-01-01T00:00:", ""))
                    .as(history)
                    .isEqualTo("""
                    id,kind,at,event,column,before,after
                    1,reverted,20Z,changed,plan,Pro,Enterprise
                    1,reverted,30Z,changed,plan,Enterprise,Pro
                    2,returned,40Z,deleted,,,
                    2,returned,50Z,returned,plan,Free,Pro
                    3,added,25Z,created,plan,,'=1+1
                    10,transient,22Z,created,plan,,Trial
                    10,transient,24Z,deleted,,,
                    """);
            assertThat(lines(paged(history + "/changes", "changes", "from", at(25), "to", at(45)), "key kind"))
                    .containsExactly("1 changed", "2 deleted");
            assertThat(lines(
                            paged(history + "/changes", "changes", "from", at(10), "to", at(55), "column", "plan"),
                            "key"))
                    .containsExactly("1", "2");
            assertThat(served.json(history + "/changes.count", "from", at(10), "kind", "returned", "before", 3))
                    .hasToString("{\"total\":1,\"before\":1}");
            assertThat(lines(paged(history + "/transaction", "changes", "committed_at", at(40)), "key steps/0/event"))
                    .containsExactly("2 deleted");
        }
        assertThat(lines(
                        paged("/dated/changes", "changes", "from", at(150), "to", at(350)),
                        "kind steps/1/differences/0/after"))
                .containsExactly("changed 120");
    }

    @Test
    void rowsInAnyOrderArePagedBothWaysWithTheirNullsLast() throws Exception {
        for (String column : List.of("id", "n", "word")) {
            for (String order : List.of("asc", "desc")) {
                List<String> expected = app.query(
                        "SELECT id FROM history.mixed ORDER BY %1$s %2$s NULLS LAST, id %2$s".formatted(column, order));
                assertThat(lines(paged("/mixed/rows", "rows", "sort", column, "order", order), "key"))
                        .isEqualTo(expected);
                List<Object> place = List.of("page", "last");
                for (int end = expected.size(); end > 0; end -= 3) {
                    JsonNode page = served.json(
                            "/mixed/rows",
                            Stream.concat(Stream.of("sort", column, "order", order, "limit", 3), place.stream())
                                    .toArray());
                    assertThat(lines(page.get("rows"), "key")).isEqualTo(expected.subList(end - 3, end));
                    assertThat(page.get("previous").isNull()).isEqualTo(end == 3);
                    place = List.of("before", page.get("previous").asText());
                }
            }
        }
    }

    @Test
    void aFilterIsOnlyEverAValue() throws Exception {
        Map.of(
                        List.of("is.n", "1"), "n = 1",
                        List.of("not.n", " 1"), "n IS DISTINCT FROM 1",
                        List.of("max.n", "1"), "n <= 1",
                        List.of("null.word", "true"), "word IS NULL",
                        List.of("has.word", "%"), "word = '100%'",
                        List.of("q", "B_"), "word = 'b_'",
                        List.of("is.word", "' OR true --"), "false")
                .forEach((filter, condition) -> assertThat(filter)
                        .satisfies(unused -> assertThat(lines(
                                        served.json("/mixed/rows", filter.toArray())
                                                .get("rows"),
                                        "key"))
                                .isEqualTo(app.query(
                                        "SELECT id FROM history.mixed WHERE " + condition + " ORDER BY id"))));
        assertThat(lines(
                        served.json(ODD + "/rows", "is.a%22%3F", "b", "sort", "-=")
                                .get("rows"),
                        "key"))
                .containsExactly("b|1");
    }

    @Test
    void aBitemporalHistoryShowsWhatIsBelievedAndWhatWas() throws Exception {
        String shown = "values/price valid_from valid_to";
        JsonNode now = served.json("/dated/versions", "key", 1);
        assertThat(lines(now.get("versions"), shown)).containsExactly("120 300 -", "80 200 300", "100 100 200");
        assertThat(now.get("revisions"))
                .extracting(JsonNode::asText)
                .containsExactly(at(400).toString(), at(300).toString(), at(100).toString());
        assertThat(lines(
                        served.json("/dated/versions", "key", 1, "recorded_at", at(350))
                                .get("versions"),
                        shown))
                .containsExactly("120 300 -", "100 100 300");
        assertThat(lines(served.json("/dated/rows", "as_of", at(250)).get("rows"), shown))
                .containsExactly("80 200 300");
        assertThat(lines(
                        served.json("/dated/rows", "as_of", at(250), "recorded_at", at(350))
                                .get("rows"),
                        shown))
                .containsExactly("100 100 300");
        assertThat(lines(
                        served.json("/dated/changes", "from", at(150), "to", at(350))
                                .get("changes"),
                        "change versions"))
                .containsExactly("changed 2");
        assertThat(served.json("/dated/changes", "from", at(150), "to", at(250), "recorded_at", at(350))
                        .get("changes"))
                .isEmpty();
        assertThat(served.json("/dated/activity").get("versions").asInt()).isEqualTo(3);
        assertThat(app.annals("show", "dated", "1", "--as-of", at(250).toString(), "--recorded-at", at(350).toString())
                        .out())
                .containsPattern("price +100\n");
    }

    @Test
    void oddNamesAndKeysOfSeveralColumnsWorkAndAChangeBeyondACutStillShows() throws Exception {
        assertThat(lines(paged(ODD + "/rows", "rows"), "key")).containsExactly(ODD_KEY, "b|1");
        assertThat(lines(paged(ODD + "/changes", "changes", "from", at(0)), "key change"))
                .containsExactly(ODD_KEY + " added", "b|1 added");
        JsonNode differences = served.json(ODD + "/versions", "key", ODD_KEY).at("/versions/0/differences");
        assertThat(lines(differences, "column")).containsExactly("-=");
        assertThat(differences.at("/0/after").asText())
                .hasSizeLessThan(LONG.length())
                .contains("3001 characters", DigestUtils.sha256Hex(LONG + "b"));
    }

    @Test
    void csvHasWholeValuesAndNegativeNumbersButNoFormulas() throws Exception {
        assertThat(served.text(ODD + "/rows.csv", "as_of", at(10)).replace('"', '`'))
                .isEqualTo("""
                `a``?`,`{d}`,`source_valid_from`,`'-=`,`valid_from`,`valid_to`
                `a|b\\`,`7`,`-1.50`,`%sa`,`1970-01-01T00:00:10Z`,`1970-01-01T00:00:20Z`
                `b`,`1`,,``,`1970-01-01T00:00:10Z`,
                """.formatted(LONG));
        assertThat(served.text("/t/changes.csv", "from", at(10), "to", at(30)).replace("\"", ""))
                .isEqualTo("""
                id,change,versions,column,before,after
                1,reverted,2,,,
                3,added,1,plan,,'=1+1
                10,transient,2,,,
                """);
        assertThat(served.text("/adopted/versions.csv", "key", 3))
                .startsWith("\"id\",\"plan\",\"dbt_scd_id\"")
                .contains("\"'=1+1\"");
    }

    @Test
    void aDownloadThatIsTooLongIsAnErrorAndNotAShortFile() throws Exception {
        try (ReadOnlyDatabase database = new ReadOnlyDatabase(served.config.postgres())) {
            assertThatThrownBy(() -> new Downloads(database, 2)
                            .send(
                                    served.config.history("t"),
                                    "rows",
                                    table -> Sheet.of(
                                            table,
                                            new RowsAsOf(
                                                    table, at(23), null, new RowFilter(null, Map.of(), null, false))),
                                    null))
                    .hasMessageContaining("can have 2 lines");
        }
    }

    @Test
    void theOverviewAndTheChartCountWhatTheTablesHold() throws Exception {
        assertThat(lines(served.json("").get("histories"), "name key_columns/0 status/dead_letters"))
                .contains("t id 1", "o/d+d ? a\"? 0")
                .anyMatch(line -> line.startsWith("empty - "));
        JsonNode activity = served.json("/t/activity");
        assertThat(activity.get("versions").asInt()).isEqualTo(10);
        assertThat(lines(activity.get("buckets"), "from inserted updated deleted"))
                .endsWith("0 5 2 2", "60 0 1 0");
        assertThat(lines(served.json("/adopted/activity").get("buckets"), "from deleted"))
                .endsWith("0 2", "60 0");
    }

    @Test
    void aKeyHasItsOwnDeadLettersAndEveryGap() throws Exception {
        app.execute(
                "INSERT INTO history.annals_incidents (history, id, kind, noted_at, detail) VALUES ('renamed', 'g', 'gap', to_timestamp(1), 'lost')");
        assertThat(lines(served.json("/renamed/versions", "key", 3).get("incidents"), "kind key"))
                .containsExactly("dead_letter 3", "gap -");
        assertThat(lines(served.json("/renamed/versions", "key", 1).get("incidents"), "kind key"))
                .containsExactly("gap -");
        assertThat(served.json("/adopted/versions", "key", 1)
                        .get("keyless_incident_count")
                        .asInt())
                .isEqualTo(1);
        assertThat(lines(served.json("/adopted/incidents").get("incidents"), "kind"))
                .containsExactlyInAnyOrder("amendment", "dead_letter");
    }

    @Test
    void aWrongQuestionIsToldWhatIsWrong() {
        Map.of(
                        "t/versions?key=1%27%20OR%20true--",
                        "400.*is no such key",
                        "t/versions",
                        "400.*key is missing",
                        "t/versions?key=1&after=x",
                        "400.*earlier answer",
                        "t/rows?as_of=2026-02-30",
                        "400.*must be a time",
                        "t/rows?limit=1001",
                        "400.*from 1 to 1000",
                        "t/rows?recorded_at=now",
                        "400.*not bitemporal",
                        "t/changes?from=2026-01-02&to=2026-01-01",
                        "400.*Swap them",
                        ODD.substring(1) + "/versions?key=a%00%7C1",
                        "400",
                        "empty/rows.csv",
                        "404.*no table history.empty yet",
                        "other/rows",
                        "404.*There are: t, ")
                .forEach((route, expected) -> assertThat(route)
                        .satisfies(unused -> assertThat(served.raw("GET /api/histories/" + route, "Host: localhost"))
                                .containsPattern("(?s)^" + expected)));
    }

    @ParameterizedTest
    @CsvSource({
        "rows?sort=plam, Did you mean plan",
        "rows?min.id=x, needs a value of type bigint",
        "rows?sort=plan&after=1, marks no page",
        "rows?after=1&page=last, Give one of them",
        "rows?like.plan=x, unknown parameter",
        "changes?from=now&kind=gone, must be added or"
    })
    void aWrongFilterOrPageIsToldWhatIsWrong(String route, String expected) throws Exception {
        assertThat(served.raw("GET /api/histories/t/" + route, "Host: localhost"))
                .startsWith("400")
                .contains(expected);
    }

    @Test
    void readingCannotWriteOrOutlastItsLimitOrWaitForALock() throws SQLException {
        Duration limit = Duration.ofMillis(400);
        try (ReadOnlyDatabase database = new ReadOnlyDatabase(served.config.postgres())) {
            assertThatThrownBy(
                            () -> database.read(limit, connection -> Sql.update(connection, "DELETE FROM history.t")))
                    .hasMessageContaining("read-only transaction");
            assertThatThrownBy(() -> database.read(limit, connection -> Sql.texts(connection, "SELECT pg_sleep(5)")))
                    .hasMessageContaining("passed its limit");
            app.execute("BEGIN; LOCK history.t");
            assertThatThrownBy(() -> database.read(limit, connection -> Sql.texts(connection, "TABLE history.t")))
                    .hasMessageContaining("is locked");
            app.execute("ROLLBACK");
            assertThatThrownBy(() -> database.read(
                            ReadOnlyDatabase.TIME_LIMIT,
                            connection -> Sql.texts(
                                    connection,
                                    "SELECT repeat('x', 1000000) FROM generate_series(0, ?)",
                                    Runtime.getRuntime().maxMemory() / 10_000_000)))
                    .hasMessageContaining("too large to hold");
        }
    }

    @Test
    void whileTheDatabaseIsDownTheHistoriesAreStillListed() throws Exception {
        Path file = Ran.write(
                folder.resolve("down.yml"),
                Deployment.postgresBlock(Servers.postgres(), app.name + "_down")
                        + "http: {}\nhistories: [{name: t, topic: t}]");
        app.execute("CREATE DATABASE " + app.name + "_down ALLOW_CONNECTIONS false");
        try (Served down = new Served(file)) {
            JsonNode overview = down.json("");
            assertThat(overview.get("problem").asText()).contains("not currently accepting connections");
            assertThat(lines(overview.get("histories"), "name")).containsExactly("t");
            assertThat(down.get("/api/histories/t/rows").statusCode()).isEqualTo(503);
        }
    }

    @Test
    void showPrintsTheTimelineOrOneMoment() {
        assertThat(app.annals("show", "t", "2").out()).startsWith("""
                t 2 (times in UTC)

                1970-01-01 00:00:10 to 1970-01-01 00:00:40  created
                    id    2
                    plan  Free

                1970-01-01 00:00:40 to 1970-01-01 00:00:50  deleted

                1970-01-01 00:00:50 onwards  returned, current
                    id    2
                    plan  Free -> Pro
                """);
        assertThat(app.annals("show", "renamed", "2").out()).contains("00:00:40 to 1970-01-01 00:00:50  no row");
        assertThat(app.annals("show", "t", "1", "--as-of", "1970-01-01 00:00:25")
                        .out())
                .contains("changed, in force", "Pro -> Enterprise")
                .doesNotContain("created");
        assertThat(app.annals("show", "t", "2", "--as-of", "1970-01-01 00:00:45")
                        .out())
                .contains("deleted", "no row then");
        assertThat(lines(
                        Ran.parse(app.annals("show", "t", "1", "-o", "json").out())
                                .get("versions"),
                        "values/plan"))
                .containsExactly("Pro", "Enterprise", "Pro");
        assertThat(app.annals("show", "t", "1", "--limit", "1").err()).contains("older versions");
        assertThat(app.annals("show", "t", "99").status()).isEqualTo(1);
        assertThat(app.annals("show", "t", "x").status()).isEqualTo(2);
        assertThat(app.annals("show", "empty", "1").err()).contains("no table history.empty yet");
    }

    @Test
    void showKeepsEscapeCodesAsTextAlsoInColour() {
        assertThat(app.annals("show", "t", "3").out())
                .contains("=1+1 -> \\u001b[2J\\u009b\\nx", "dead letter")
                .doesNotContain("\033");
        assertThat(app.annals("show", "t", "3", "-o", "json").out()).doesNotContain("\033", "\u009b");
        StringWriter out = new StringWriter();
        Show.read(served.config, served.config.history("t"), new Show.Question("3", null, null, 10))
                .print(OutputFormat.TABLE, true, new PrintWriter(out), Messages.to(new PrintWriter(out)));
        assertThat(out.toString()).contains("\033[32m\\u001b[2J").doesNotContain("\033[2J");
    }
}
