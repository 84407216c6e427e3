package io.annals.run;

import static io.annals.testing.Events.insert;
import static io.annals.testing.Events.update;
import static io.annals.testing.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.base.Messages;
import io.annals.config.ConfigFile;
import io.annals.deployment.Control;
import io.annals.deployment.OutputGuard;
import io.annals.embedded.Loopback;
import io.annals.kafka.TopicSpec;
import io.annals.testing.Database;
import io.annals.testing.Deployed;
import io.annals.testing.Deployment;
import io.annals.testing.Deployment.Running;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.file.PathUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a history must stop for, since going on would be a guess. */
@Order(2)
class GuardsIT {
    private static final String COUNT = "SELECT count(*) FROM history.t";

    @Deployed
    private Deployment app;

    @BeforeEach
    void prepare() throws IOException {
        app.history("");
    }

    private void send(int second, int keys) {
        IntStream.range(0, keys)
                .forEach(id -> app.send("{'id':" + id + "}", update(second, "{'id':" + id + ",'n':" + second + "}")));
    }

    private void expire(long before) throws Exception {
        app.expire(Map.of(0, before));
    }

    private void resetGroupTo(long offset) {
        assertThat(app.cluster
                        .groups()
                        .setCommitted(
                                app.name + ".t",
                                app.cluster.topics().find(app.topic("in")).orElseThrow(),
                                Map.of(0, offset)))
                .isTrue();
    }

    private void delete(String topic) throws Exception {
        app.admin.deleteTopics(List.of(app.topic(topic))).all().get();
        await().until(() -> app.cluster.topics().find(app.topic(topic)).isEmpty());
    }

    private static void assertStopped(Ran ran, String cause) {
        assertThat(ran.err()).contains(cause);
        assertThat(ran.status()).isEqualTo(1);
    }

    @Test
    void aNewHistoryRefusesATopicWhoseStartHasExpiredUnlessAllowed() throws Exception {
        app.createTopic("in", 1);
        send(1, 5);
        expire(2);
        assertStopped(app.catchUp(), "allow_partial: true");

        app.history("allow_partial: true");
        app.caughtUp();
        assertThat(app.query(COUNT)).containsExactly("3");
    }

    @Test
    void aNewHistoryStartsAtAnOffsetOrATimeThatItsTopicStillHas() throws Exception {
        app.createTopic("in", 1);
        Instant first = Instant.now().minusSeconds(100).truncatedTo(ChronoUnit.SECONDS);
        for (int n = 0; n < 5; n++) {
            app.send(new ProducerRecord<>(
                    app.topic("in"),
                    0,
                    first.plusSeconds(n).toEpochMilli(),
                    Deployment.bytes("{\"id\":1}"),
                    Deployment.bytes(update(n + 1, "{'id':1,'n':" + n + "}"))));
        }
        app.flush();
        expire(1);
        for (var refused : Map.of(
                        "0:0",
                        "has expired",
                        first.toString(),
                        "has expired",
                        "0:6",
                        "end at {0=5}",
                        "1:0",
                        "end at {0=5}",
                        "2999-01-01",
                        "in the future")
                .entrySet()) {
            app.history("start_at: '" + refused.getKey() + "'");
            assertThat(app.catchUp().err()).contains(refused.getValue());
        }

        app.configure(
                "histories: [{name: t, topic: $.in, config: {start_at: '0:2'}}, {name: u, topic: $.in, config: {start_at: '"
                        + first.plusSeconds(3) + "'}}]");
        app.caughtUp();

        assertThat(app.query("SELECT n FROM history.t ORDER BY n")).containsExactly("2", "3", "4");
        assertThat(app.query("SELECT n FROM history.u ORDER BY n")).containsExactly("3", "4");
    }

    @Test
    void inputLostToRetentionStopsThatHistoryAloneEvenAfterAnOffsetReset() throws Exception {
        app.configure(
                "histories: [{name: t, topic: $.in, config: {allow_partial: true}}, {name: other, topic: $.other}]");
        app.createTopic("in", 1);
        app.createTopic("other", 1);
        send(1, 2);
        app.caughtUp();
        app.execute("DROP TABLE history.t CASCADE");
        send(2, 2);
        expire(3);
        resetGroupTo(3);
        app.send(new ProducerRecord<>(
                app.topic("other"), Deployment.bytes("{\"id\":1}"), Deployment.bytes(insert(1, "{'id':1}"))));
        app.flush();

        assertStopped(app.catchUp(), "lost to retention: offsets 2 to 2");
        assertThat(app.query(COUNT + " UNION ALL SELECT count(*) FROM history.other"))
                .containsExactly("2", "1");
    }

    @Test
    void resettingTheGroupsOffsetsNeitherSkipsNorRepeats() throws Exception {
        app.createTopic("in", 1);
        send(1, 2);
        app.caughtUp();
        send(2, 2);
        resetGroupTo(4);
        assertThat(app.caughtUp()).contains("4 records (new version 4)");
        resetGroupTo(0);
        assertThat(app.caughtUp()).contains("4 records (new version 4)");
    }

    @Test
    void transactionMarkersThatExpireAreNoLoss() throws Exception {
        app.createTopic("in", 1);
        try (KafkaProducer<String, String> producer = app.transactionalProducer()) {
            for (int second = 1; second <= 2; second++) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(
                                app.topic("in"), "{\"id\":1}", update(second, "{'id':1,'n':" + second + "}")))
                        .get();
                if (second == 1) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
        }
        app.caughtUp();
        expire(4);
        send(3, 1);
        app.caughtUp();

        assertThat(app.query("SELECT n FROM history.t ORDER BY valid_from")).containsExactly("1", "3");
    }

    @Test
    void partitionsAddedWhileItRunsStopItBeforeAMovedKeyIsOpenedAgain() throws Exception {
        app.createTopic("in", 2);
        send(1, 30);
        Running job = app.start();
        job.until(() -> assertThat(app.query(COUNT)).containsExactly("30"));
        app.growTopic("in", 3);
        send(2, 30);

        assertStopped(job.result(), "has grown from 2 to 3 partitions");
        assertThat(app.query("SELECT count(*) FROM history.t WHERE is_current")).containsExactly("30");
        assertThat(job.said()).doesNotContain("second open row");
        assertStopped(app.catchUp(), "has grown from 2 to 3 partitions");
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "4, 1"})
    void aNewKeySchemaMovesKeysOnlyWhereThereAreSeveralPartitions(int partitions, int status) throws Exception {
        app.createTopic("in", partitions);
        for (String type : List.of("int32", "int64")) {
            for (int id = 0; id < 20; id++) {
                app.send(
                        "{'schema':{'type':'struct','fields':[{'type':'" + type + "','field':'id'}]},'payload':{'id':"
                                + id + "}}",
                        update(type.charAt(3), "{'id':" + id + ",'n':'" + type + "'}"));
            }
            Ran ran = app.catchUp();
            assertThat(ran.status()).as(ran.err()).isEqualTo(type.equals("int32") ? 0 : status);
            assertThat(ran.err().contains("schema of the keys")).isEqualTo(ran.status() == 1);
        }
        assertThat(app.query("SELECT count(*) FROM history.t_current")).containsExactly("20");
    }

    @Test
    void aChangedUniqueKeyALostStateAndATopicMadeAgainEachStopIt() throws Exception {
        app.createTopic("in", 1);
        send(1, 2);
        app.caughtUp();

        app.send("{'id':0}", insert(2, "{'id':0,'n':7}"));
        app.history("unique_key: n");
        assertStopped(app.catchUp(), "this history is keyed by [id]");

        delete("t-keys-changelog");
        assertStopped(app.catchUp(), "the state that goes with them is gone");

        delete("in");
        app.createTopic("in", 1);
        assertStopped(app.catchUp(), "deleted and made again");
    }

    @Test
    @Tag("slow")
    void aHistoryTopicThatIsDeletedWhileItRunsStopsIt() throws Exception {
        app.createTopic("in", 1);
        send(1, 2);
        Running job = app.startCheckingOften();
        job.until(() -> assertThat(app.query(COUNT)).containsExactly("2"));

        app.admin.deleteTopics(List.of(app.topic("history.t"))).all().get();

        assertStopped(job.result(), "is not the topic that this history has been writing");
    }

    @Test
    void aTransactionThatOutlivesItsTimeoutIsReported() throws Exception {
        app.createTopic("history.t", 1);
        StringWriter said = new StringWriter();
        Messages messages = Messages.to(new PrintWriter(said));
        OutputGuard guard = new OutputGuard(
                app.cluster,
                ConfigFile.read(app.folder.resolve("annals.yml"), ConfigFile.Use.WITH_SERVERS, Map.of(), messages)
                        .history("t"),
                app.cluster.topics().find(app.topic("history.t")).orElseThrow(),
                messages);
        try (KafkaProducer<String, String> producer = app.transactionalProducer()) {
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(app.topic("history.t"), "open")).get();

            guard.check(Instant.EPOCH);
            guard.check(Instant.ofEpochSecond(80));
            assertThat(said.toString()).isEmpty();
            guard.check(Instant.ofEpochSecond(100));
            assertThat(said.toString()).contains("a transaction at offset 0 of " + app.topic("history.t"));
        }
    }

    @Test
    void aMisspeltColumnIsAConfigErrorAndADroppedOneIsNotAlsoAfterARestart() throws Exception {
        app.createTopic("in", 1);
        app.send("{'id':1}", insert(1, "{'id':1,'plan':'a'}"));
        app.history("check_cols: plna");
        assertThat(app.catchUp()).matches(ran -> ran.status() == 2 && ran.err().contains("Did you mean plan?"));

        app.history("check_cols: plan");
        app.caughtUp();
        app.send("{'id':1}", update(2, "{'id':1}"));
        assertThat(app.caughtUp()).contains("no longer has", "2 records (new version 1, unchanged 1)");
    }

    @Test
    void aDatabaseThatRefusesUsStopsItWithTheCauseAndWithoutThePassword() throws Exception {
        app.createTopic("in", 1);
        send(1, 1);
        Path config = app.folder.resolve("annals.yml");
        Ran.write(config, Files.readString(config).replace(Servers.postgres().password(), "mistyped"));
        Ran ran = app.catchUp();

        assertStopped(ran, "password authentication failed");
        assertThat(ran.err()).containsOnlyOnce("cannot be written").doesNotContain("mistyped", "caught up");
    }

    @Test
    void withoutCreateTopicsItListsThoseThatAreMissingAndWarnsOfThoseMadeTooSmall() throws Exception {
        app.createTopic("in", 2);
        app.configure("create_topics: false\nhistories: [{name: t, topic: $.in}]");

        assertStopped(app.catchUp(), app.topic("t-keys-changelog") + " (partitions=2, cleanup.policy=compact");
        assertThat(app.cluster.topics().find(app.topic("history.t"))).isEmpty();

        for (String topic :
                List.of("history.t", "history.t.dead-letters", "t-keys-changelog", "t-progress-changelog")) {
            app.cluster
                    .maker()
                    .ensure(List.of(new TopicSpec(
                            app.topic(topic),
                            2,
                            Map.of("cleanup.policy", topic.endsWith("letters") ? "delete" : "compact"))));
        }
        app.cluster.maker().ensure(List.of(Control.topic(app.name)));
        send(1, 4);
        assertThat(app.caughtUp())
                .contains(
                        app.topic("history.t") + " has delete.retention.ms=86400000, and should have",
                        "has max.message.bytes=");
        assertThat(app.query(COUNT)).containsExactly("4");
    }

    @Test
    void nothingHasCaughtUpWhenNoneOfTheTopicsExists() throws Exception {
        app.configure("histories: [{name: a, topic: $.absent}, {name: b, topic: $.gone}]");
        Ran none = app.catchUp();
        assertThat(none.status()).isOne();
        assertThat(none.err()).contains("none of the histories' topics exists").doesNotContain("caught up;");

        app.createTopic("in", 1);
        app.configure("histories: [{name: a, topic: $.absent}, {name: t, topic: $.in}]");
        assertThat(app.caughtUp())
                .contains("t: caught up", "absent does not exist")
                .doesNotContain("a: caught up");
    }

    @Test
    void aServerThatIsDownEndsARunAtItsTimeout() throws Exception {
        app.createTopic("in", 1);
        send(1, 1);
        app.configureOnly("kafka: {bootstrap.servers: '" + Servers.kafka() + "'}\n"
                + Deployment.postgresBlock(new Database(Loopback.HOST, Servers.freePort(), "none"), app.name)
                + "histories: [{name: t, topic: $.in}]");
        assertThat(app.annals("run", "--timeout", "5").status()).isEqualTo(2);

        try (Program run = Program.start(app.folder, "run", "--until-caught-up", "--timeout", "2s")) {
            assertThat(run.exitStatus()).isOne();
            assertThat(run.output()).contains("not caught up after 2 seconds").doesNotContain("caught up;");
        }
    }

    @Test
    @Tag("slow")
    void aCopyThatLosesItsPlaceJoinsAgainAndOneOfTwoWithTheSameNameStops() throws Exception {
        app.createTopic("in", 1);
        send(1, 5);
        Running first = app.start();
        first.until(() -> assertThat(app.query(COUNT)).containsExactly("5"));
        PathUtils.copyFileToDirectory(
                app.dataDir().resolve("annals.properties"), Files.createDirectory(app.folder.resolve("twin")));

        Running twin = app.start(false, "twin");
        first.until(() -> assertThat(first.said()).contains("joining its group again"));
        twin.stop();
        send(2, 5);
        first.until(() -> assertThat(app.query(COUNT)).containsExactly("10"));

        Running lasting = app.start(false, "twin");
        await().untilAsserted(
                        () -> assertThat(first.said() + lasting.said()).contains("Another copy of annals run has"));
        assertThat(List.of(first.stop().status(), lasting.stop().status())).contains(1);
        send(3, 5);
        app.caughtUp();
        assertThat(app.query(COUNT)).containsExactly("15");
    }
}
