package io.annals.benchmarks;

import static java.util.stream.Collectors.joining;

import io.annals.embedded.Loopback;
import io.annals.postgres.Catalog;
import io.annals.postgres.Sql;
import io.annals.schema.RawJson;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.Producer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "explorer", description = "How long the explorer takes to answer on a large table.")
final class ExplorerPages implements Callable<Integer> {
    private static final int VERSIONS_PER_KEY = 10;
    private static final int LONG_HISTORY = 10_000;
    private static final int KEY_PAGES = 300;
    private static final int ROUNDS = 3;
    private static final long TARGET_MILLIS = 200;
    private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");
    private static final Duration SPAN = Duration.ofDays(700);

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Random random = new Random(1);
    private String api = "";

    @Mixin
    private Figures figures = new Figures();

    @Option(names = "--size", description = "The table's versions (default: ${DEFAULT-VALUE}).")
    private long size = 10_000_000;

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException, TimeoutException {
        try (Owned owned = new Owned()) {
            Stage stage = owned.add(new Stage());
            Connection database = owned.add(stage.connect());
            Copy copy = Copy.of(
                    stage.folder(),
                    "explorer",
                    stage.folder().resolve("state"),
                    stage.config("explorer", true) + "histories: [{name: orders, topic: in}]\n",
                    "");
            api = "http://" + Loopback.HOST + ":" + copy.port() + "/api/histories";
            sendOneChange(stage);
            owned.add(copy.program()).start();
            Wait.until("the table", () -> Sql.isTrue(database, "SELECT count(*) = 1 FROM history.orders"));
            fill(database);
            long slowest = keyPages();
            otherPages();
            figures.print();
            return slowest < TARGET_MILLIS ? 0 : 1;
        }
    }

    /** So that the table, with its indexes and its function, is Annals' own. */
    private static void sendOneChange(Stage stage) {
        Events events = new Events(stage.changeTopic("in"));
        try (Producer<byte[], byte[]> producer = stage.cluster().clients().producer()) {
            events.send(producer, Change.update(-1, 1, Orders.START, Orders.START));
        }
    }

    /**
     * In the order of time, so that a key's versions lie far apart as they do in a real table. The rows are copies of the
     * first, and the indexes are built afterwards, since Kafka would take an hour to bring as many.
     */
    private void fill(Connection database) throws SQLException {
        String ofTable = " FROM pg_index WHERE indrelid = 'history.orders'::regclass";
        List<String> indexes = Sql.texts(database, "SELECT pg_get_indexdef(indexrelid)" + ofTable);
        Sql.execute(
                database, "SET maintenance_work_mem = '512MB'; ALTER TABLE history.orders DROP CONSTRAINT orders_pkey");
        for (String index : Sql.texts(database, "SELECT indexrelid::regclass" + ofTable)) {
            Sql.execute(database, "DROP INDEX " + index);
        }
        insert(database, 1, size / VERSIONS_PER_KEY, size);
        insert(database, 0, 1, LONG_HISTORY);
        for (String index : indexes) {
            Sql.execute(database, index);
        }
        Sql.execute(database, "VACUUM ANALYZE history.orders");
        Sql.execute(database, "CHECKPOINT");
        figures.count(
                "versions",
                Long.parseLong(Sql.texts(database, "SELECT count(*) FROM history.orders")
                        .get(0)));
        figures.count(
                "table_megabytes",
                Long.parseLong(Sql.texts(database, "SELECT pg_relation_size('history.orders') >> 20")
                        .get(0)));
    }

    /** The keys take turns, in an order that is not theirs. */
    private static void insert(Connection database, long firstKey, long keys, long versions) throws SQLException {
        String time =
                "(timestamptz '" + START + "' + %s * interval '" + SPAN.toNanos() / 1000 / versions + " microseconds')";
        String last = "i + " + keys + " >= " + versions;
        Map<String, String> made = Map.of(
                "id", firstKey + " + i * 1000003 % " + keys,
                "updated_at", time.formatted("i"),
                "version_id", "md5(" + firstKey + " || '|' || i)",
                "valid_from", time.formatted("i"),
                "valid_to", "CASE WHEN NOT " + last + " THEN " + time.formatted("(i + " + keys + ")") + " END",
                "is_current", last,
                "operation", "CASE WHEN i < " + keys + " THEN 'I' ELSE 'U' END");
        String columns = Catalog.columns(database, new TableName("history", "orders")).keySet().stream()
                .map(column -> made.getOrDefault(column, Sql.name(column)))
                .collect(joining(", "));
        Sql.execute(
                database,
                "INSERT INTO history.orders SELECT " + columns + " FROM (SELECT *, generate_series(0::bigint, "
                        + (versions - 1) + ") AS i FROM history.orders WHERE id = -1) AS copies");
    }

    /** The two requests of a key's page, for random keys. Returns the 99th percentile. */
    private long keyPages() throws IOException, InterruptedException {
        List<Long> millis = new ArrayList<>();
        for (int page = 0; page < KEY_PAGES; page++) {
            millis.add(time("", "histories", 1)
                    + time(
                            "/orders/versions?key=" + (1 + random.nextLong(size / VERSIONS_PER_KEY)),
                            "versions",
                            VERSIONS_PER_KEY));
        }
        figures.count("key_page_millis.first", millis.get(0));
        Collections.sort(millis);
        figures.count("key_page_millis.median", millis.get(KEY_PAGES / 2));
        figures.count("key_page_millis.p99", millis.get(KEY_PAGES * 99 / 100));
        return millis.get(KEY_PAGES * 99 / 100);
    }

    private void otherPages() throws IOException, InterruptedException {
        Instant middle = START.plus(SPAN.dividedBy(2));
        slowest("key_of_" + LONG_HISTORY + "_versions", "/orders/versions?key=0", "versions", 100);
        slowest("overview", "", "histories", 1);
        slowest("chart", "/orders/activity", "buckets", 14);
        slowest("rows.now", "/orders/rows", "rows", 100);
        slowest("rows.middle", "/orders/rows?as_of=" + middle, "rows", 100);
        slowest(
                "rows.late_page",
                "/orders/rows?as_of=" + middle + "&after=" + size / VERSIONS_PER_KEY / 2,
                "rows",
                100);
        slowest("rows.search", "/orders/rows?q=nowhere", "rows", 0);
        slowest("rows.sorted", "/orders/rows?sort=updated_at&order=desc", "rows", 100);
        slowest("transaction", "/orders/transaction?committed_at=" + middle, "changes", 0);
        slowest("changes.of_all_time", "/orders/changes?from=" + START, "changes", 100);
        slowest(
                "changes.of_a_day_by_kind",
                "/orders/changes?kind=deleted&from=" + middle + "&to=" + middle.plus(Duration.ofDays(1)),
                "changes",
                0);
        slowest("rows.before_all", "/orders/rows?as_of=1960-01-01", "rows", 0);
        slowest(
                "changes.of_a_day",
                "/orders/changes?from=" + middle + "&to=" + middle.plus(Duration.ofDays(1)),
                "changes",
                100);
        slowest(
                "changes.of_a_minute",
                "/orders/changes?from=" + middle + "&to=" + middle.plusSeconds(60),
                "changes",
                Math.toIntExact(Math.min(100, size / SPAN.toMinutes())));
    }

    private void slowest(String name, String route, String list, int expected)
            throws IOException, InterruptedException {
        long slowest = 0;
        for (int round = 0; round < ROUNDS; round++) {
            slowest = Math.max(slowest, time(route, list, expected));
        }
        figures.count("slowest_of_" + ROUNDS + "_millis." + name, slowest);
    }

    /** The milliseconds until the whole answer has come, which must list at least so many items. */
    private long time(String route, String list, int expected) throws IOException, InterruptedException {
        long start = System.nanoTime();
        String body = client.send(
                        HttpRequest.newBuilder(URI.create(api + route)).build(), HttpResponse.BodyHandlers.ofString())
                .body();
        long millis = Math.round((System.nanoTime() - start) / 1e6);
        if (!(RawJson.parse(body) instanceof Map<?, ?> answer
                && answer.get(list) instanceof List<?> items
                && items.size() >= expected)) {
            throw new IOException(route + " should list " + expected + " " + list + ", but gave " + body);
        }
        return millis;
    }
}
