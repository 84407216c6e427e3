package io.annals.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.history.rules.Rules;
import io.annals.input.debezium.SourceSettings;
import io.annals.kafka.Topics;
import io.annals.run.lake.StoredLake;
import io.annals.schema.topic.JsonHistoryEncoder;
import io.annals.testing.Cases;
import io.annals.testing.Deployed;
import io.annals.testing.Deployment;
import io.annals.testing.Events;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import io.annals.testing.StoredDeployment;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What any release has stored must open whole. A file in the folder is never written again: a new format adds one. */
class StoredFormatsIT {
    private static final Path FOLDER = Path.of("src/test/resources/stored");
    private static final Path CAPTURED = FOLDER.resolve("captured");
    private static final Path STAGED = FOLDER.resolve("staged");
    private static final Path EXTRACTED = FOLDER.resolve("extracted");
    private static final Path LAKE = FOLDER.resolve("lake");
    private static final String CAPTURED_HISTORY =
            "[{topic_pattern: '$.public.t', config: {omit_cols: ssn, source_check: {every: 1h}}}]";
    private static final String ROWS =
            "SELECT concat_ws(' ', id, n, operation, extract(epoch FROM valid_from)::int) FROM history.%s ORDER BY id, valid_from";

    @Deployed
    private Deployment app;

    private void configure(String settings) throws IOException {
        app.configure("""
            histories:
            - {name: t, topic: $.in, config: {%s}}
            - {name: b, topic: $.in, config: {order_by: valid_time, updated_at: at, bitemporal: true, late_window: 60s}}
            - {name: types, topic: $.types}
            """.formatted(settings));
    }

    private void send(int id, int second, int validSecond) {
        app.send(
                "{'id':" + id + "}",
                Events.update(
                        second,
                        "{'id':" + id + ",'n':" + second + ",'at':'" + Instant.ofEpochSecond(validSecond) + "'}"));
    }

    @Test
    @EnabledIfSystemProperty(
            named = "annals.store",
            matches = ".+",
            disabledReason = "names the file to add for a new format")
    void write() throws Exception {
        app.createTopic("in", 2);
        app.createTopic("types", 1);
        configure("");
        Cases.records(Cases.FOLDER.resolve("pg-types"), app.topic("types")).forEach(app::send);
        send(1, 10, 10);
        app.send(null, Events.truncate(15));
        List.of(1, 2, 3, 4, 5).forEach(id -> send(id, 20, 20));
        send(1, 100, 100);
        send(1, 200, 200);
        app.send("{'id':2}", Events.delete(210, "{'id':2}"), null);
        app.send("{'id':3}", "bad");
        app.caughtUpPastBadRecords();
        configure("extra_columns: [changed_columns, unknown_columns, source_tx_id]");
        app.amend("replay", "t", "--execute");
        app.amend("erase", "t", "4", "--execute");
        app.execute("CREATE TABLE s AS SELECT id, n, at FROM history.t_current WHERE id <> 5");
        app.amend(
                "reconcile",
                "t",
                "--execute",
                "--max-fraction",
                "1",
                "--wait",
                "1",
                "--source-table",
                "public.s",
                "--source",
                Servers.postgres().url(app.name) + "?user=postgres&password="
                        + Servers.postgres().password());
        app.caughtUp();
        Path file = FOLDER.resolve(System.getProperty("annals.store") + ".json.gz");
        assertThat(file).doesNotExist();
        StoredDeployment.write(app, file);
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static List<Path> files() throws IOException {
        return files(FOLDER);
    }

    static List<Path> stagedFiles() throws IOException {
        return files(STAGED);
    }

    static List<Path> extractedFiles() throws IOException {
        return files(EXTRACTED);
    }

    static List<Path> lakeFiles() throws IOException {
        return files(LAKE).stream()
                .filter(file -> file.toString().endsWith(".json.gz"))
                .toList();
    }

    static List<Path> capturedFiles() throws IOException {
        return files(CAPTURED);
    }

    @ParameterizedTest
    @MethodSource("files")
    void historiesGoOnFromWhatWasStored(Path file) throws Exception {
        StoredDeployment.load(app, file);
        configure("extra_columns: [changed_columns, unknown_columns, source_tx_id]");
        List<String> incidents = app.query("SELECT id FROM history.annals_incidents ORDER BY id");
        send(1, 100, 100);
        send(4, 20, 20);
        send(1, 220, 170);
        send(2, 230, 230);
        app.send(new ProducerRecord<>(app.topic("types"), null, Deployment.bytes(Events.truncate(4_000_000_000L))));
        app.flush();

        assertThat(app.caughtUpPastBadRecords()).doesNotContain("has changed", "warning");

        assertThat(app.query(ROWS.formatted("t WHERE id < 5")))
                .containsExactly(
                        "1 10 U 10",
                        "1 10 T 15",
                        "1 20 U 20",
                        "1 100 U 100",
                        "1 200 U 200",
                        "1 220 U 220",
                        "2 20 U 20",
                        "2 20 D 210",
                        "2 230 U 230",
                        "3 20 U 20");
        assertThat(app.query("SELECT operation FROM history.t WHERE id = 5 ORDER BY valid_from"))
                .containsExactly("U", "M");
        assertThat(app.query(ROWS.formatted("b WHERE id = 1 AND recorded_to IS NULL")))
                .containsExactly("1 10 U 10", "1 10 T 15", "1 20 U 20", "1 100 U 100", "1 220 U 170", "1 200 U 200");
        // A tombstone has the values that the state held.
        assertThat(app.query("""
            SELECT (to_jsonb(ended) - meta = to_jsonb(tombstone) - meta)::text
            FROM history.types tombstone JOIN history.types ended ON ended.id = tombstone.id AND ended.valid_to = tombstone.valid_from,
            string_to_array('version_id valid_from valid_to is_deleted operation committed_at source_position kafka_offset loaded_at', ' ') meta
            WHERE tombstone.operation = 'T'""")).hasSize(9).containsOnly("true");
        assertThat(app.query("SELECT id FROM history.annals_incidents"))
                .containsAll(incidents)
                .hasSize(incidents.size() + 1);
        assertThat(app.annals("verify").status()).isZero();
        assertThat(app.annals("dead-letters", "t").err()).contains("has 1 dead letter");
        assertThat(app.amend("replay", "t").get("keys").asInt()).isZero();
        assertThat(app.amend("erase", "t", "1")
                        .at("/counts/removed_from_t_replaced_2")
                        .asInt())
                .isPositive();
    }

    @Test
    @EnabledIfSystemProperty(
            named = "annals.store",
            matches = ".+",
            disabledReason = "names the file to add for a new format")
    void writeCaptured() throws Exception {
        app.execute(
                "CREATE TABLE t (id int PRIMARY KEY, nm text, ssn text); INSERT INTO t VALUES (1, 'a', 'hush'), (2, 'z', 'hush')");
        app.capture("", CAPTURED_HISTORY);
        app.caughtUp();
        app.execute(
                "ALTER TABLE t RENAME nm TO name; ALTER TABLE t RENAME id TO cid; ALTER TABLE t RENAME ssn TO tax_id; UPDATE t SET name = 'b' WHERE cid = 1");
        app.caughtUp();
        app.execute("ALTER TABLE t ALTER name TYPE text USING upper(name)");
        app.caughtUp();
        app.amend("prune", "t", "--before", "2000-01-01", "--execute");
        Path file = Files.createDirectories(CAPTURED).resolve(System.getProperty("annals.store") + ".json.gz");
        assertThat(file).doesNotExist();
        StoredDeployment.write(app, file);
    }

    /** A slot cannot be put in a file, so capture goes on from a new one. */
    @ParameterizedTest
    @MethodSource("capturedFiles")
    void captureRemembersItsColumnsFromWhatWasStored(Path file) throws Exception {
        StoredDeployment.load(app, file);
        app.execute(
                "CREATE TABLE t (cid int PRIMARY KEY, name text, tax_id text); INSERT INTO t VALUES (1, 'c', 'hush')");
        app.capture("slot.name: " + app.name + "_again", CAPTURED_HISTORY);

        app.caughtUp();

        assertThat(app.query("SELECT cid || name || is_deleted FROM history.t ORDER BY cid, valid_from, version_seq"))
                .containsExactly("1afalse", "1bfalse", "1Bfalse", "1cfalse", "2zfalse", "2Zfalse", "2Ztrue");
        assertThat(app.query("SELECT t::text FROM history.t")).noneMatch(row -> row.contains("hush"));
        assertThat(app.annals("status").out()).contains("begins at 2000-01-01");
        assertThat(app.annals("verify").status()).isZero();
    }

    @ParameterizedTest
    @MethodSource("capturedFiles")
    void whatWasStoredBesideATableRecoversIt(Path file) throws Exception {
        StoredDeployment.load(app, file);
        // Else the checkpoint would not fit the offsets, which the file does not keep.
        app.execute("UPDATE history.annals_offsets SET next_offset = 1000");
        app.cluster.topics().names().stream()
                .filter(name -> name.startsWith(app.topic("")))
                .forEach(app.cluster.topics()::delete);
        app.execute(
                "CREATE TABLE t (cid int PRIMARY KEY, name text, tax_id text); INSERT INTO t VALUES (1, 'c', 'hush')");
        app.capture("", CAPTURED_HISTORY);

        assertThat(app.amend("recover", "--execute").at("/histories/0/gap").asText())
                .contains("cannot go back in the source's log");
        app.caughtUp();

        assertThat(app.query("SELECT cid || name FROM history.t_current")).containsExactly("1c");
        assertThat(app.query("SELECT t::text FROM history.t")).noneMatch(row -> row.contains("hush"));
        assertThat(app.annals("status").out()).contains("begins at 2000-01-01");
    }

    private void configureStaged(String hashKey) throws IOException {
        app.configure("""
                defaults: {unique_key: k, hash_cols: size, hash_key: %s, sql: "select id / 10 as k, n, length(body) as size from source where n > 0 and body <> 'no'"}
                histories: [{name: t, topic: $.in}, {name: b, topic: $.in, config: {order_by: valid_time}}]
                """.formatted(hashKey));
    }

    private void sendBody(int id, int second, int n, String body) {
        app.send("{'id':" + id + "}", Events.update(second, "{'id':%d,'n':%d,'body':'%s'}".formatted(id, n, body)));
    }

    @Test
    @EnabledIfSystemProperty(
            named = "annals.store",
            matches = ".+",
            disabledReason = "names the file to add for a new format")
    void writeStaged() throws Exception {
        app.createTopic("in", 1);
        configureStaged("one");
        sendBody(10, 1, 1, "yes");
        sendBody(10, 2, 0, SourceSettings.DEFAULT_PLACEHOLDER);
        sendBody(20, 3, 1, "no");
        app.caughtUp();
        Path file = Files.createDirectories(STAGED).resolve(System.getProperty("annals.store") + ".json.gz");
        assertThat(file).doesNotExist();
        StoredDeployment.write(app, file);
    }

    @ParameterizedTest
    @MethodSource("stagedFiles")
    void filteredRowsKeysAndTheHashKeyAreRememberedFromWhatWasStored(Path file) throws Exception {
        StoredDeployment.load(app, file);
        configureStaged("two");
        assertThat(app.catchUp().err()).contains("hash_key is not the one");
        configureStaged("one");
        sendBody(10, 4, 2, SourceSettings.DEFAULT_PLACEHOLDER);
        sendBody(20, 5, 2, SourceSettings.DEFAULT_PLACEHOLDER);
        sendBody(11, 6, 1, "yes");

        assertThat(app.catchUp().err())
                .contains("t: " + Rules.COLLISION, "b: " + Rules.COLLISION)
                .doesNotContain("dead letter");
        for (String table : List.of("t", "b")) {
            assertThat(app.query(
                            "SELECT concat_ws(' ', k, n, is_deleted, size = first_value(size) OVER (ORDER BY valid_from)) FROM history."
                                    + table + " ORDER BY valid_from"))
                    .containsExactly("1 1 f t", "1 1 t t", "1 2 f t");
        }
    }

    private Ran load(String day, String rows) throws IOException {
        app.configure(
                "data_dir: state\nhistories: [{name: t, extract: {}, config: {unique_key: k, sql: 'select id || ''!'' as k, n from source', column_types: {n: numeric}}}]");
        return app.annals(
                "load",
                "t",
                Ran.write(app.folder.resolve("t.csv"), "id,n\n" + rows).toString(),
                "--at",
                day);
    }

    @Test
    @EnabledIfSystemProperty(
            named = "annals.store",
            matches = ".+",
            disabledReason = "names the file to add for a new format")
    void writeExtracted() throws Exception {
        assertThat(load("2026-03-01", "a,1.50\nb,2\nc,3\n").status()).isZero();
        assertThat(load("2026-03-02", "a,1.50\nb,4\n").status()).isZero();
        assertThat(load("2026-03-03", "").status()).isOne();
        Path file = Files.createDirectories(EXTRACTED).resolve(System.getProperty("annals.store") + ".json.gz");
        assertThat(file).doesNotExist();
        StoredDeployment.write(app, file);
    }

    @ParameterizedTest
    @MethodSource("extractedFiles")
    void theLastExtractIsRememberedFromWhatWasStored(Path file) throws Exception {
        StoredDeployment.load(app, file);
        assertThat(load("2026-03-01", "a,1\n").err()).contains("is older than the last one, of 2026-03-02");
        assertThat(app.annals("status").out()).contains("it is empty");
        Ran next = load("2026-03-03", "a,1.5\n");
        assertThat(next.out()).as(next.err()).contains("0 new, 0 changed, 1 unchanged. 1 deleted");
        assertThat(next.err()).doesNotContain("not known in full");
        assertThat(app.query("SELECT concat_ws(' ', k, n, operation) FROM history.t ORDER BY k, valid_from"))
                .containsExactly("a! 1.50 R", "b! 2 R", "b! 4 U", "b! 4 D", "c! 3 R", "c! 3 D");
        assertThat(app.amend("replay", "t").get("keys").asInt()).isZero();
    }

    private void configureLake(String settings) throws IOException {
        app.configure(
                "iceberg: {warehouse: %s}\nhistories: [{name: t, topic: $.in, config: {valid_to_current: infinity, %s}}]"
                        .formatted(StoredLake.WAREHOUSE, settings));
    }

    private static Path lakeBeside(Path file) {
        return file.resolveSibling(file.getFileName().toString().replace(".json.gz", ".zip"));
    }

    @Test
    @EnabledIfSystemProperty(
            named = "annals.store",
            matches = ".+",
            disabledReason = "names the file to add for a new format")
    void writeLake() throws Exception {
        StoredLake.clear();
        app.createTopic("in", 1);
        configureLake("");
        app.send("{'id':1}", Events.update(10, "{'id':1,'m':10,'unused':null}"), Events.update(20, "{'id':1,'m':20}"));
        app.caughtUp();
        configureLake("renamed_cols: {m: n}");
        send(2, 30, 30);
        app.caughtUp();

        Path file = Files.createDirectories(LAKE).resolve(System.getProperty("annals.store") + ".json.gz");
        assertThat(file).doesNotExist();
        StoredDeployment.write(app, file);
        StoredLake.write(lakeBeside(file));
    }

    @ParameterizedTest
    @MethodSource("lakeFiles")
    void anIcebergTableGoesOnFromWhatWasStored(Path file) throws Exception {
        StoredDeployment.load(app, file);
        StoredLake.load(app, lakeBeside(file));
        configureLake("renamed_cols: {m: n}");
        app.send("{'id':1}", Events.update(40, "{'id':1,'n':40,'unused':true}"));

        assertThat(app.caughtUp())
                .contains("iceberg: changed the column unused from string to boolean")
                .doesNotContain("created", "renamed");
        assertThat(app.annals("verify").out()).contains("no faults (4 rows, 4 rows in the lake)");
    }

    /** Spells a journal's record of format 1, in which nothing is left out. Headers are names and values by turns. */
    private static void pack(DataOutputStream out, String topic, byte[] key, byte[] value, String... headers)
            throws IOException {
        pack(out, Deployment.bytes(topic));
        out.writeInt(0);
        pack(out, key);
        if (value == null) {
            out.writeInt(-1);
        } else {
            pack(out, value);
        }
        out.writeInt(headers.length / 2);
        for (String text : headers) {
            pack(out, Deployment.bytes(text));
        }
    }

    private static void pack(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeInt(0);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    @Test
    void anAmendmentIsFinishedFromAJournalOfTheFirstFormat() throws Exception {
        app.createTopic("in", 1);
        app.createTopic("t-amend-journal", 1);
        app.history("");
        send(1, 10, 10);
        send(1, 20, 20);
        app.caughtUp();
        String output = app.topic("history.t");
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(packed);
        out.write(1);
        for (String action : List.of("begin", "prune", "end")) {
            boolean isMarker = !action.equals("prune");
            String id = isMarker
                    ? "annals-amendment-1-" + action
                    : app.query("SELECT version_id FROM history.t WHERE n = 10").get(0);
            String headers = "annals.format 1 annals.action " + action
                    + (isMarker ? " annals.amendment 1 annals.partitions 1" : "");
            pack(out, output, new JsonHistoryEncoder().key(id), null, headers.split(" ", -1));
        }
        leaveUnfinished("t/unfinished", "prune", output, "t-amend-journal", packed, 3);
        assertThat(app.annals("status").out()).contains("annals prune was cut off half-way");

        app.caughtUp();

        assertThat(app.query(ROWS.formatted("t"))).containsExactly("1 20 U 20");
    }

    private void leaveUnfinished(
            String key, String command, String target, String journal, ByteArrayOutputStream packed, int records) {
        Topics topics = app.cluster.topics();
        String entry =
                "{'format':2,'command':'%s','history_topic':'%s','journal_topic':'%s','next':0,'last_part':0,'end':1,'records':%d}"
                        .formatted(
                                command,
                                topics.find(target).orElseThrow().id(),
                                topics.find(app.topic(journal)).orElseThrow().id(),
                                records);
        app.send(new ProducerRecord<>(app.topic(journal), packed.toByteArray()));
        app.send(new ProducerRecord<>(
                app.topic("control"), Deployment.bytes(key), Deployment.bytes(Events.json(entry))));
        app.flush();
    }

    @Test
    void anExtractIsFinishedFromAJournalOfTheFirstFormat() throws Exception {
        app.configure("histories: [{name: t, extract: {}, config: {unique_key: id}}]");
        app.annals(
                "load",
                "t",
                Ran.write(app.folder.resolve("t.csv"), "id,n\n1,first").toString());
        ConsumerRecord<byte[], byte[]> first = app.records("extract.t").get(0);
        app.createTopic("t-extract-journal", 1);
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(packed);
        out.write(1);
        UnaryOperator<byte[]> second =
                bytes -> Deployment.bytes(new String(bytes, UTF_8).replace("\"id\":\"1\"", "\"id\":\"2\""));
        pack(out, first.topic(), second.apply(first.key()), second.apply(first.value()));
        leaveUnfinished("t/unfinished-extract", "load", first.topic(), "t-extract-journal", packed, 1);
        assertThat(app.annals("status").out()).contains("an extract was cut off half-way");

        app.caughtUp();

        assertThat(app.query("SELECT id FROM history.t")).containsExactlyInAnyOrder("1", "2");
    }
}
