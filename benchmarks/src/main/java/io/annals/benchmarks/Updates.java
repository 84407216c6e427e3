package io.annals.benchmarks;

import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.schema.Times;
import io.annals.schema.topic.HistoryHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;

/** Sends updates of random keys that a history already has, and watches their versions come out. For one thread. */
final class Updates implements AutoCloseable {
    private static final int PER_SECOND = 1000;
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final Topic input;
    private final long keys;
    private final Producer<byte[], byte[]> producer;
    private final Consumer<byte[], byte[]> consumer;
    private final Events events;
    private final Random random = new Random(1);
    /** When each partition's last committed version was made. */
    private final Map<Integer, Long> newest = new HashMap<>();

    private final Map<String, Long> actions = new HashMap<>();
    private long sent;

    /** The history must have applied all earlier changes. */
    Updates(Cluster cluster, Topic input, Topic output, long keys) {
        this.input = input;
        events = new Events(input);
        this.keys = keys;
        producer = cluster.clients().producer();
        consumer = cluster.clients().consumer(Map.of());
        consumer.assign(output.all());
        cluster.topics().ends(output).forEach((partition, end) -> consumer.seek(output.partition(partition), end));
    }

    /** One change for each key, as fast as they go. */
    static void send(Producer<byte[], byte[]> producer, Events events, LongStream ids) {
        ids.forEach(id -> {
            Instant now = Instant.now().truncatedTo(ChronoUnit.MICROS);
            events.send(producer, Change.update(id, Times.micros(now) % Integer.MAX_VALUE, now, now));
        });
    }

    void send(long count) {
        send(producer, events, random.longs(count, 0, keys));
        sent += count;
    }

    /** Keeps a steady flow going until every partition has committed a version that was made after the moment. */
    void flowUntilPast(Instant moment) throws TimeoutException {
        long before = sent;
        Instant start = Instant.now();
        while (newest.values().stream()
                        .filter(time -> time > moment.toEpochMilli())
                        .count()
                < input.partitions()) {
            send(Math.max(0, Duration.between(start, Instant.now()).toMillis() * PER_SECOND / 1000 - (sent - before)));
            read(start);
        }
    }

    /** Waits for the last versions. A key whose state was lost would open one without closing another. */
    void verify() throws TimeoutException {
        for (Instant start = Instant.now(); actions.getOrDefault("open", 0L) < sent; ) {
            read(start);
        }
        if (!actions.equals(Map.of("open", sent, "close", sent))) {
            throw new IllegalStateException(
                    sent + " updates should each close and open a version, but gave " + actions);
        }
    }

    private void read(Instant waitingSince) throws TimeoutException {
        if (waitingSince.plus(PATIENCE).isBefore(Instant.now())) {
            throw new TimeoutException("after " + PATIENCE.toMinutes() + " minutes, versions are still missing");
        }
        for (ConsumerRecord<byte[], byte[]> version : consumer.poll(POLL)) {
            newest.put(version.partition(), version.timestamp());
            actions.merge(HistoryHeaders.text(version.headers(), HistoryHeaders.ACTION), 1L, Long::sum);
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        consumer.close();
    }
}
