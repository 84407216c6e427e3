package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A fault run's topics, seen with Kafka's plain clients: it puts bad records in, and counts what has come out. */
final class Topics {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final List<String> BAD = List.of(
            "not JSON",
            "{\"schema\":{\"type\":\"struct\",\"fields\":[{\"ty",
            "{\"op\":\"u\",\"after\":null,\"source\":{\"ts_ms\":1}}",
            "{\"op\":\"?\",\"after\":{\"id\":1},\"source\":{\"ts_ms\":1}}",
            "[".repeat(1000));

    private final String address;
    private final Set<String> badPlaces = ConcurrentHashMap.newKeySet();

    Topics(String address) {
        this.address = address;
    }

    void sendBadRecords(Random random) throws ExecutionException, InterruptedException {
        try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", address, "request.timeout.ms", 5000),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
            for (String value : BAD) {
                RecordMetadata sent = producer.send(new ProducerRecord<>(
                                Rig.CHANGES, random.nextInt(Rig.PARTITIONS), null, value.getBytes(UTF_8)))
                        .get();
                badPlaces.add(sent.partition() + "@" + sent.offset());
            }
        }
    }

    int badRecords() {
        return badPlaces.size();
    }

    /** Bad records with no dead letter, and dead letters that are one too many or of a good record. */
    long wrongDeadLetters() throws TimeoutException {
        Map<String, Long> surplus = count(
                Rig.VERSIONS + ".dead-letters",
                IsolationLevel.READ_COMMITTED,
                letter -> header(letter, "annals.dead_letter.partition") + "@"
                        + header(letter, "annals.dead_letter.offset"));
        badPlaces.forEach(place -> surplus.merge(place, -1L, Long::sum));
        return surplus.values().stream().mapToLong(Math::abs).sum();
    }

    /** What Debezium has sent, each time that it did. */
    long changesSent() throws TimeoutException {
        return count(
                        Rig.CHANGES,
                        IsolationLevel.READ_COMMITTED,
                        record -> record.key() != null && record.value() != null)
                .getOrDefault(true, 0L);
    }

    /** The records that open a version. Reading uncommitted, those of aborted transactions count too. */
    long versions(IsolationLevel isolation) throws TimeoutException {
        return count(Rig.VERSIONS, isolation, record -> header(record, "annals.action"))
                .getOrDefault("open", 0L);
    }

    static String header(ConsumerRecord<byte[], byte[]> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null ? "" : new String(header.value(), UTF_8);
    }

    private <K> Map<K, Long> count(
            String topic, IsolationLevel isolation, Function<ConsumerRecord<byte[], byte[]>, K> kind)
            throws TimeoutException {
        List<TopicPartition> partitions = new ArrayList<>();
        while (partitions.size() < Rig.PARTITIONS) {
            partitions.add(new TopicPartition(topic, partitions.size()));
        }
        Map<K, Long> counts = new HashMap<>();
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", address, "isolation.level", isolation.toString(), "fetch.max.wait.ms", 50),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> left = new HashMap<>(consumer.endOffsets(partitions));
            for (long start = System.nanoTime(); !left.isEmpty(); ) {
                if (System.nanoTime() - start > PATIENCE.toNanos()) {
                    throw new TimeoutException("cannot read " + topic + " to its end");
                }
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> counts.merge(kind.apply(record), 1L, Long::sum));
                left.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
            }
        }
        return counts;
    }
}
