package io.annals.ecosystem;

import static io.annals.testing.Events.update;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.annals.embedded.LocalPostgres;
import io.annals.embedded.Loopback;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import io.annals.postgres.Sql;
import io.annals.testing.BinlogServer;
import io.annals.testing.Cases;
import io.annals.testing.Deployed;
import io.annals.testing.Deployment;
import io.annals.testing.Http;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import io.annals.testing.Tools;
import java.io.IOException;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Annals between a source and a sink in a real Connect worker, with the configs that Compose mounts. */
@Tag("ecosystem")
@Order(1)
class ConnectIT {
    private static final String JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

    @TempDir
    static Path servers;

    /** The source and the warehouse. It is this test's own, since it is made to crash. */
    @AutoClose
    private static LocalPostgres postgres;

    @AutoClose
    private static Worker worker;

    private static Map<String, String> environment;

    @Deployed
    private Deployment app;

    @BeforeAll
    static void startWorker() throws Exception {
        postgres = LocalPostgres.start();
        execute("postgres", "CREATE DATABASE shop");
        execute("postgres", "CREATE DATABASE warehouse");
        execute("shop", Files.readString(Path.of("../deploy/compose/source.sql")));
        environment = Map.of(
                "KAFKA_SERVERS", Servers.kafka(),
                "REGISTRY_URL", Apicurio.address(),
                "SOURCE_HOST", postgres.host(),
                "SOURCE_PORT", Integer.toString(postgres.port()),
                "SOURCE_USER", LocalPostgres.USER,
                "SOURCE_PASSWORD", postgres.password(),
                "HISTORY_URL", postgres.url("warehouse"),
                "HISTORY_USER", LocalPostgres.USER,
                "HISTORY_PASSWORD", postgres.password());
        worker = new Worker(servers, environment);
    }

    @AfterEach
    void deleteConnectors() throws Exception {
        worker.deleteConnectors();
    }

    private static void execute(String database, String statements) throws SQLException {
        try (Connection sql = postgres.connect(database)) {
            Sql.execute(sql, statements);
        }
    }

    private static List<String> warehouse(String schema, String table) throws SQLException {
        try (Connection sql = postgres.connect("warehouse")) {
            return Deployment.table(sql, schema, table);
        }
    }

    private void awaitSameTable(String schema, String table, int rows) throws IOException {
        worker.program.until(() -> assertThat(warehouse(schema, table))
                .containsExactlyElementsOf(app.table("history", table))
                .hasSize(rows + 1));
    }

    @Test
    void theSinksTableEqualsTheWritersThroughAnAddedColumnAndAnAbortedTransaction() throws Exception {
        app.cluster.maker().ensure(List.of(TopicSpec.log("shop.public.customers", 3, 1 << 20, null)));
        worker.start("postgres-source", Worker.example("postgres-source"));
        worker.start("annals-sink", Worker.example("annals-sink"));
        String port = Integer.toString(Servers.freePort());
        String token = "a-token-for-this-test";
        Map<String, String> variables = new HashMap<>(environment);
        variables.putAll(Map.of(
                "ANNALS_DATA_DIR",
                "data",
                "ANNALS_HTTP_HOST",
                Loopback.HOST,
                "ANNALS_HTTP_PORT",
                port,
                "ANNALS_TOKEN",
                token));
        Ran.write(
                app.folder.resolve("annals.yml"),
                Files.readString(Path.of("../deploy/compose/annals.yml"))
                        + Deployment.postgresBlock(Servers.postgres(), app.name));

        try (Program run = Program.start(app.folder, variables, "run")) {
            run.until(() -> Http.get("http://127.0.0.1:" + port + "/health/ready"));
            awaitSameTable("history", "customers", 2);
            execute(
                    "warehouse",
                    "CREATE TABLE history.annals_incidents AS SELECT 'customers' AS history, 'gap' AS kind");
            URLConnection explorer = URI.create("http://127.0.0.1:" + port + "/api/histories/customers/status")
                    .toURL()
                    .openConnection();
            explorer.setRequestProperty("Authorization", "Bearer " + token);
            // Only the sink's database has that gap.
            assertThat(explorer.getInputStream()).asString(UTF_8).contains("\"gaps\":1", "\"key_columns\":[\"id\"]");
            execute("warehouse", "DROP TABLE history.annals_incidents");
            abortAWithdrawalOfEveryVersion("shop.history.customers");
            execute("shop", """
                    INSERT INTO customers SELECT id, 'Free', id / 3.0 FROM generate_series(3, 22) id;
                    UPDATE customers SET last_login = now();
                    UPDATE listings SET price = 140""");
            execute(
                    "shop",
                    "ALTER TABLE customers ADD country text; UPDATE customers SET country = 'NZ' WHERE id > 12; DELETE FROM customers WHERE id = 22");

            awaitSameTable("history", "customers", 33);
            awaitSameTable("history", "listings", 2);
            assertThat(
                            app.query(
                                    "SELECT count(*) || ' ' || count(country) || ' ' || sum(credit) FROM history.customers_current"))
                    .containsExactly("21 9 196.50");
            assertThat(run.terminate()).isZero();
            assertThat(run.output() + worker.program.output()).doesNotContain(postgres.password(), "dead letter");
        }
        Topic input = app.cluster.topics().find("shop.public.customers").orElseThrow();
        app.cluster.reader().readAll(input, record -> assertThat(record.key()).startsWith(0));
    }

    /** A sink that read it would delete the rows. */
    private void abortAWithdrawalOfEveryVersion(String topic) throws Exception {
        try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", Servers.kafka(), "transactional.id", app.name),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            List<Future<?>> receipts = new ArrayList<>();
            app.cluster
                    .reader()
                    .readAll(
                            app.cluster.topics().find(topic).orElseThrow(),
                            record -> receipts.add(producer.send(new ProducerRecord<>(
                                    topic, record.partition(), record.key(), null, record.headers()))));
            assertThat(receipts).hasSize(2).allSatisfy(Future::get);
            producer.abortTransaction();
        }
    }

    private void change(int second) {
        IntStream.range(0, 30)
                .forEach(id -> app.send("{'id':" + id + "}", update(second, "{'id':" + id + ",'n':" + second + "}")));
    }

    @Test
    void manyTasksLoadJsonOnceThroughARebalanceACrashADroppedTableAndAReplay() throws Exception {
        app.createTopic("in", 4);
        app.configure("histories: [{name: t, topic: $.in}, {name: u, topic: $.in}]");
        app.start();
        change(1);
        ObjectNode sink = Worker.example(
                "annals-sink",
                "topics",
                app.topic("history.t") + "," + app.topic("history.u"),
                "schema",
                "many",
                "tables",
                app.topic("history.u") + ":other.u",
                "tasks.max",
                "3",
                "schema.registry.url",
                "",
                // So that batches end in the middle of changes.
                "consumer.override.max.poll.records",
                "3",
                "consumer.override.metadata.max.age.ms",
                "500");
        worker.start("many", sink);
        awaitSameTable("many", "t", 30);

        change(2);
        worker.start("many", sink.put("tasks.max", "2"));
        change(3);
        awaitSameTable("many", "t", 90);
        postgres.pause();
        change(4);
        worker.program.until(() -> assertThat(worker.program.output()).contains("many.t is waiting for PostgreSQL"));
        postgres.resume();
        awaitSameTable("many", "t", 120);
        awaitSameTable("other", "u", 120);

        execute("warehouse", "DROP TABLE many.t CASCADE");
        awaitSameTable("many", "t", 120);
        app.configure("histories: [{name: t, topic: $.in, config: {exclude_cols: [n]}}, {name: u, topic: $.in}]");
        app.amend("replay", "t", "--execute");
        awaitSameTable("many", "t", 30);
        assertThat(warehouse("many", "t_replaced_1")).hasSize(121);
        assertThat(worker.trace("many")).isEmpty();

        worker.start(
                "wrong", sink.put("topics", app.topic("history.t")).put("tables", app.topic("history.t") + ":other.u"));
        change(5);
        worker.program.until(() -> assertThat(worker.trace("wrong")).contains("other.u was loaded from another topic"));
        awaitSameTable("other", "u", 150);
    }

    @Test
    void theWorkerFindsOurManifest() throws IOException {
        // It lists the plugins that it found only by scanning.
        assertThat(worker.program.output())
                .contains(Apicurio.CONVERTER + "\t")
                .doesNotContain("HistorySinkConnector\t");
    }

    @ParameterizedTest
    @CsvSource({
        "consumer.override.isolation.level, read_committed",
        "value.converter, ByteArrayConverter",
        "connection.url, connection.url"
    })
    void theSinkRefusesToStartWithout(String property, String remedy) throws Exception {
        var answer = Http.send(
                "PUT",
                worker.connector("refused") + "/config",
                Worker.example("annals-sink").without(property).toString());

        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(answer.body()).contains(remedy);
    }

    @ParameterizedTest
    @CsvSource({"postgresql, avro", "postgresql, json", "mariadb, avro", "mariadb, json"})
    void debeziumsJdbcSinkLoadsTheSameRowsAlsoAfterAReplay(String target, String format) throws Exception {
        app.createTopic("in", 1);
        Cases.records(Cases.FOLDER.resolve("pg-basic"), app.topic("in")).forEach(app::send);
        app.flush();
        String config = Apicurio.block() + "histories: [{name: t, topic: $.in, config: {output_format: " + format
                + ", check_cols: %s}}]";
        app.configure(config.formatted("all"));
        app.caughtUp();
        ObjectNode sink =
                Worker.example("jdbc-sink", "topics", app.topic("history.t"), "collection.name.format", app.name);
        if (format.equals("json")) {
            sink.put("key.converter", JSON_CONVERTER).put("value.converter", JSON_CONVERTER);
        }
        List<String> columns = app.query(
                "SELECT attname FROM pg_attribute WHERE attrelid = 'history.t'::regclass AND attnum > 0 AND attname <> 'loaded_at'");

        try (BinlogServer mariadb =
                        target.equals("mariadb") ? new BinlogServer(target, Tools.find("mariadbd"), app.folder) : null;
                Connection sql = mariadb == null ? postgres.connect("warehouse") : mariadb.connect()) {
            if (mariadb != null) {
                sink.put("connection.url", "jdbc:mariadb://127.0.0.1:" + mariadb.port() + "/shop")
                        .put("connection.username", "annals")
                        .put("connection.password", BinlogServer.PASSWORD);
            }
            worker.start(app.name, sink);

            worker.program.until(() -> assertThat(rows(sql, app.name, columns))
                    .containsExactlyInAnyOrderElementsOf(rows(app.sql, "history.t", columns))
                    .hasSizeGreaterThan(5));

            app.configure(config.formatted("[email]"));
            assertThat(app.amend("replay", "t", "--execute").get("removed").asInt())
                    .isPositive();
            worker.program.until(() -> assertThat(rows(sql, app.name, columns))
                    .containsExactlyInAnyOrderElementsOf(rows(app.sql, "history.t", columns)));
            worker.deleteConnectors();
        }
    }

    /** In a spelling that both databases share. */
    private static List<List<String>> rows(Connection sql, String table, List<String> columns) throws SQLException {
        return Sql.query(
                sql,
                row -> {
                    List<String> values = new ArrayList<>();
                    for (String column : columns) {
                        Object value = row.getObject(column);
                        values.add(
                                value instanceof Timestamp
                                        ? row.getTimestamp(column, Calendar.getInstance(TimeZone.getTimeZone("UTC")))
                                                .toInstant()
                                                .toString()
                                        : String.valueOf(value));
                    }
                    return values;
                },
                "SELECT * FROM " + table);
    }

    @Test
    void theMySqlExampleFeedsAHistory() throws Exception {
        try (BinlogServer mysql = new BinlogServer("mysql", Tools.find("mysqld"), app.folder);
                Connection source = mysql.connect()) {
            Sql.execute(
                    source,
                    "CREATE TABLE customers (id int PRIMARY KEY, plan varchar(9) DEFAULT 'Free'); INSERT INTO customers VALUES (1, 'Pro')");
            worker.start(
                    "mysql-source",
                    Worker.example(
                            "mysql-source",
                            "database.port",
                            Integer.toString(mysql.port()),
                            "database.hostname",
                            Loopback.HOST,
                            "database.user",
                            "annals",
                            "database.password",
                            BinlogServer.PASSWORD));
            app.configure("histories: [{name: t, topic: store.shop.customers}]");
            app.start();
            String plans = "SELECT coalesce(plan, '-') || operation FROM history.t ORDER BY valid_from, version_seq";
            worker.program.until(() -> assertThat(app.query(plans)).containsExactly("ProR"));

            Sql.execute(source, "UPDATE customers SET plan = NULL; TRUNCATE customers");

            worker.program.until(() -> assertThat(app.query(plans)).containsExactly("ProR", "-U", "-T"));
            worker.deleteConnectors();
        }
    }

    @Test
    void theMongoDbExampleFeedsAHistory() throws Exception {
        try (MongoServer mongo = new MongoServer(app.folder)) {
            mongo.run("{create: 'customers', changeStreamPreAndPostImages: {enabled: true}}");
            mongo.run("""
                    {insert: 'customers', documents: [{_id: 7, plan: 'Free'}, {_id: '7', plan: 'Text'},
                        {_id: {$oid: '65f000000000000000000001'}, plan: 'Object'}]}""");
            worker.start("mongodb-source", Worker.example("mongodb-source", "mongodb.connection.string", mongo.url()));
            app.configure("histories: [{name: t, topic: app.shop.customers}]");
            app.start();
            String plans =
                    "SELECT concat_ws(' ', _id, document ->> 'plan', operation) FROM history.t ORDER BY _id COLLATE \"C\", valid_from, version_seq";
            worker.program.until(() -> assertThat(app.query(plans)).hasSize(3));

            mongo.run("""
                    {update: 'customers', updates: [{q: {_id: 7}, u: {$set: {plan: 'Pro'}}}, {q: {_id: 7}, u: {$set: {plan: 'Team'}}},
                        {q: {_id: {$oid: '65f000000000000000000001'}}, u: {plan: 'Replaced'}}]}""");
            mongo.run("{delete: 'customers', deletes: [{q: {_id: '7'}, limit: 1}]}");
            mongo.run("{insert: 'customers', documents: [{_id: {$numberLong: '8'}, plan: 'New'}]}");

            worker.program.until(() -> assertThat(app.query(plans))
                    .containsExactly(
                            "\"7\" Text R",
                            "\"7\" Text D",
                            "65f000000000000000000001 Object R",
                            "65f000000000000000000001 Replaced U",
                            "7 Free R",
                            "7 Pro U",
                            "7 Team U",
                            "8 New I"));
            worker.deleteConnectors();
        }
    }
}
