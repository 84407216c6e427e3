package io.annals.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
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
                                Rig.CHANGES, random.nextInt(BrokerRig.PARTITIONS), null, value.getBytes(UTF_8)))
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
                versions(Model.PLAIN) + ".dead-letters",
                IsolationLevel.READ_COMMITTED,
                letter -> header(letter, "annals.dead_letter.partition") + "@"
                        + header(letter, "annals.dead_letter.offset"));
        badPlaces.forEach(place -> surplus.merge(place, -1L, Long::sum));
        return surplus.values().stream().mapToLong(Math::abs).sum();
    }

    private static String versions(Model model) {
        return "faults.history." + model.history();
    }

    /** How many versions the history topic has more or fewer than this, with those that it opens twice. */
    long versionsOffBy(Model model, long rows) throws TimeoutException {
        Set<Map.Entry<Integer, ByteBuffer>> live = new HashSet<>();
        long twice = count(versions(model), IsolationLevel.READ_COMMITTED, record -> {
                    Map.Entry<Integer, ByteBuffer> version =
                            Map.entry(record.partition(), ByteBuffer.wrap(record.key()));
                    if (record.value() == null) {
                        live.remove(version);
                    }
                    return record.value() != null
                            && !live.add(version)
                            && header(record, "annals.action").equals("open");
                })
                .getOrDefault(true, 0L);
        return twice
                + Math.abs(live.stream().map(Map.Entry::getValue).distinct().count() - rows);
    }

    /** The records that open a version in a transaction that was aborted. */
    long abortedVersions() throws TimeoutException {
        return opened(IsolationLevel.READ_UNCOMMITTED) - opened(IsolationLevel.READ_COMMITTED);
    }

    private long opened(IsolationLevel isolation) throws TimeoutException {
        return count(versions(Model.PLAIN), isolation, record -> header(record, "annals.action"))
                .getOrDefault("open", 0L);
    }

    private static String header(ConsumerRecord<byte[], byte[]> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null ? "" : new String(header.value(), UTF_8);
    }

    private <K> Map<K, Long> count(
            String topic, IsolationLevel isolation, Function<ConsumerRecord<byte[], byte[]>, K> kind)
            throws TimeoutException {
        Map<K, Long> counts = new HashMap<>();
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", address, "isolation.level", isolation.toString(), "fetch.max.wait.ms", 50),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(each -> new TopicPartition(topic, each.partition()))
                    .toList();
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
