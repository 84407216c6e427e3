package io.annals.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.internal.FileRecords;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedBrokerTest {
    @TempDir
    Path folder;

    private static List<String> committed(EmbeddedBroker broker, int count) {
        List<String> values = new ArrayList<>();
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        broker.address(),
                        "isolation.level",
                        "read_committed",
                        "auto.offset.reset",
                        "earliest"),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition("t", 0)));
            await().atMost(Duration.ofSeconds(30)).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(50)).forEach(record -> values.add(record.value()));
                return values.size() >= count;
            });
        }
        return values;
    }

    /** Leaves the partition as a kill before its last append would have. */
    private void undoLastAppend(String partition) throws IOException {
        Path files = folder.resolve("log").resolve(partition);
        try (FileRecords log =
                FileRecords.open(files.resolve("00000000000000000000.log").toFile())) {
            log.truncateTo(lastPosition(log));
        }
        try (Stream<Path> all = Files.list(files)) {
            for (Path snapshot :
                    all.filter(file -> file.toString().endsWith(".snapshot")).toList()) {
                Files.delete(snapshot);
            }
        }
    }

    private static int lastPosition(FileRecords log) {
        int last = 0;
        for (var batch : log.batches()) {
            last = batch.position();
        }
        return last;
    }

    @Test
    void aCommitThatAKillInterruptedIsFinishedAfterTheRestart() throws Exception {
        try (EmbeddedBroker broker = EmbeddedBroker.start(folder);
                KafkaProducer<String, String> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", broker.address(), "transactional.id", "x"),
                        new StringSerializer(),
                        new StringSerializer());
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", "decided")).get();
            producer.commitTransaction();
            await().until(() -> admin.describeTransactions(List.of("x"))
                            .description("x")
                            .get()
                            .state()
                    == TransactionState.COMPLETE_COMMIT);
        }
        undoLastAppend("t-0");
        undoLastAppend("__transaction_state-0");
        for (String file :
                List.of(".kafka_cleanshutdown", "recovery-point-offset-checkpoint", "replication-offset-checkpoint")) {
            Files.delete(folder.resolve("log").resolve(file));
        }

        try (EmbeddedBroker broker = EmbeddedBroker.start(folder)) {
            assertThat(committed(broker, 1)).containsExactly("decided");
        }
    }
}
