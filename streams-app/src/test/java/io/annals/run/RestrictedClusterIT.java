package io.annals.run;

import static io.annals.testing.Patience.await;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.base.HistoryId;
import io.annals.deployment.Control;
import io.annals.deployment.source.ExtractNotes;
import io.annals.embedded.EmbeddedBroker;
import io.annals.schema.topic.HistoryHeaders;
import io.annals.testing.Deployment;
import io.annals.testing.Events;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Brokers with the limits that managed clusters have. */
@Tag("slow")
@Order(3)
class RestrictedClusterIT {
    @TempDir
    Path folder;

    /** Confluent Cloud's limits on values, or MSK Serverless's on which settings there are. */
    public static final class Policy implements CreateTopicPolicy, AlterConfigPolicy {
        private boolean serverless;

        @Override
        public void configure(Map<String, ?> settings) {
            serverless = "serverless".equals(settings.get("test.policy"));
        }

        @Override
        public void validate(CreateTopicPolicy.RequestMetadata topic) {
            validate(topic.topic(), topic.configs());
        }

        @Override
        public void validate(AlterConfigPolicy.RequestMetadata change) {
            validate(change.resource().name(), change.configs());
        }

        private void validate(String topic, Map<String, String> settings) {
            if (topic.startsWith("__")) {
                return;
            }
            boolean refused = serverless
                    ? Stream.of("segment.bytes", "delete.retention.ms", "max.compaction.lag.ms")
                            .anyMatch(settings::containsKey)
                    : Long.parseLong(settings.getOrDefault("delete.retention.ms", "0")) > 60_566_400_000L
                            || Long.parseLong(settings.getOrDefault("segment.bytes", "52428800")) < 52_428_800;
            if (refused
                    || Long.parseLong(settings.getOrDefault("max.message.bytes", "0")) > (serverless ? 8 : 20) << 20) {
                throw new PolicyViolationException("not allowed here");
            }
        }

        @Override
        public void close() {}
    }

    @ParameterizedTest
    @CsvSource({"cloud, 60566400000, 20971520", "serverless, 86400000, 8388608"})
    void itGoesOnWithTheTopicSettingsThatAreAllowedAndSaysWhatTheyCost(String policy, long kept, int largest)
            throws Exception {
        try (EmbeddedBroker broker = EmbeddedBroker.start(
                        folder.resolve("broker"),
                        settings -> settings.putAll(Map.of(
                                "create.topic.policy.class.name", Policy.class.getName(),
                                "alter.config.policy.class.name", Policy.class.getName(),
                                "test.policy", policy)));
                Deployment app = new Deployment(folder, broker.address())) {
            app.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
            app.capture("", "[{name: t, topic: $.public.t}]");
            assertThat(app.annals("debug").status()).isZero();

            assertThat(app.caughtUp())
                    .contains(
                            app.topic("history.t") + " has delete.retention.ms=" + kept,
                            "misses removed rows",
                            app.topic("public.t") + " has max.message.bytes=" + largest,
                            "a larger row stops the history");
            assertThat(app.query("SELECT id FROM history.t")).containsExactly("1");
        }
    }

    @Test
    void aTruncateThatOutlastsTheBrokersLimitStopsWithoutAJournalAndWithOneOutlivesAKill() throws Exception {
        Path log = folder.resolve("broker");
        EmbeddedBroker broker = EmbeddedBroker.start(log);
        try (Deployment app = new Deployment(folder, broker.address())) {
            app.createTopic("in", 2);
            String config = "kafka: {bootstrap.servers: '" + broker.address() + "', transaction.timeout.ms: %d}\n"
                    + "histories: [{name: t, topic: $.in}]";
            app.configureOnly(config.formatted(30_000));
            for (int id = 0; id < 20_000; id++) {
                String key = Events.json("{'id':" + id + "}");
                app.send(new ProducerRecord<>(
                        app.topic("in"), Deployment.bytes(key), Deployment.bytes(Events.insert(1, key))));
            }
            app.flush();
            app.caughtUp();
            app.send(null, Events.truncate(2));
            broker = restart(broker, log, 300);
            app.configureOnly("create_topics: false\n" + config.formatted(300));

            Ran stopped = app.catchUp();

            assertThat(stopped.status()).isOne();
            assertThat(stopped.err())
                    .contains(
                            "must fit in one transaction",
                            "nothing was changed",
                            "Raise their transaction.max.timeout.ms");

            broker = restart(broker, log, 4000);
            app.configureOnly("data_dir: state\n" + config.formatted(4000));
            Control control = new Control(app.cluster, app.name);
            HistoryId history = new HistoryId("t", "t", Map.of());
            try (Program killed = Program.start(folder, "run")) {
                await().pollInterval(Duration.ofMillis(10))
                        .ignoreExceptions()
                        .until(() -> control.current(history).unfinished() != null);
                killed.kill();
            }
            app.configureOnly(config.formatted(4000));

            assertThat(app.caughtUp()).contains("finishing annals run");
            assertThat(app.records("history.t"))
                    .filteredOn(record -> record.value() != null
                            && HistoryHeaders.text(record.headers(), HistoryHeaders.ACTION)
                                    .equals("open"))
                    .hasSize(40_000);

            app.configureOnly(config.formatted(4000).replace("$.in", "$.in, config: {hard_deletes: invalidate}"));
            assertThat(app.amend("replay", "t", "--execute").get("removed").asInt())
                    .isEqualTo(20_000);
            assertThat(app.records("history.t"))
                    .filteredOn(record -> record.value() == null)
                    .hasSizeGreaterThan(20_000);
            assertThat(app.cluster.topics().names()).noneMatch(name -> name.contains("journal"));
        } finally {
            broker.close();
        }
    }

    @Test
    @Tag("slow")
    void anExtractThatIsTooLargeForOneTransactionOutlivesAKill() throws Exception {
        try (EmbeddedBroker broker = start(folder.resolve("broker"), 4000);
                Deployment app = new Deployment(folder, broker.address())) {
            app.configureOnly("kafka: {bootstrap.servers: '" + broker.address() + "', transaction.timeout.ms: 4000}\n"
                    + "histories: [{name: t, extract: {}, config: {unique_key: id}}]");
            Path rows = Ran.write(
                    folder.resolve("rows.csv"),
                    IntStream.range(0, 40_000).mapToObj(id -> id + ",a").collect(joining("\n", "id,n\n", "")));
            ExtractNotes notes =
                    new ExtractNotes(new Control(app.cluster, app.name).log(), new HistoryId("t", "t", Map.of()));
            try (Program killed = Program.start(folder, "load", "t", rows.toString())) {
                await().pollInterval(Duration.ofMillis(10)).ignoreExceptions().until(() -> {
                    notes.log().catchUp();
                    return notes.isUnfinished();
                });
                killed.kill();
            }

            assertThat(app.caughtUp()).contains("finishing an extract");
            assertThat(app.records("history.t")).hasSize(40_000);
            assertThat(app.annals("load", "t", rows.toString()).out()).contains("40,000 unchanged");
            assertThat(app.cluster.topics().names()).noneMatch(name -> name.contains("journal"));
        }
    }

    private static EmbeddedBroker restart(EmbeddedBroker broker, Path log, int longestTransaction) throws IOException {
        broker.close();
        return start(log, longestTransaction);
    }

    private static EmbeddedBroker start(Path log, int longestTransaction) throws IOException {
        return EmbeddedBroker.start(
                log,
                settings -> settings.putAll(Map.of(
                        "transaction.max.timeout.ms",
                        Integer.toString(longestTransaction),
                        "transaction.abort.timed.out.transaction.cleanup.interval.ms",
                        "50")));
    }
}
