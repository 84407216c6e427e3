package io.annals.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.embedded.EmbeddedBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checks of a fault run's topics can fail. */
class TopicsTest {
    private static final String VERSIONS = "faults.history.accounts";

    private static void send(Producer<String, String> producer, String topic, String key, String action)
            throws Exception {
        ProducerRecord<String, String> record =
                new ProducerRecord<>(topic, key, action.equals("withdraw") ? null : "row");
        record.headers().add("annals.action", action.getBytes(UTF_8));
        producer.send(record).get();
    }

    @Test
    void aVersionTooManyOrOpenedTwiceIsFoundAndSoIsADeadLetterOfAGoodRecord(@TempDir Path folder) throws Exception {
        try (EmbeddedBroker broker = EmbeddedBroker.start(folder);
                Producer<String, String> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", broker.address()),
                        new StringSerializer(),
                        new StringSerializer())) {
            Topics topics = new Topics(broker.address());
            for (String record :
                    List.of("a open", "a close", "b open", "b withdraw", "b open", "c open", "c withdraw")) {
                send(producer, VERSIONS, record.substring(0, 1), record.substring(2));
            }
            assertThat(topics.versionsOffBy(Model.PLAIN, 2)).isZero();
            assertThat(topics.versionsOffBy(Model.PLAIN, 3)).isOne();

            send(producer, VERSIONS, "b", "open");
            assertThat(topics.versionsOffBy(Model.PLAIN, 2)).isOne();

            send(producer, VERSIONS + ".dead-letters", "a", "");
            assertThat(topics.wrongDeadLetters()).isOne();
        }
    }
}
