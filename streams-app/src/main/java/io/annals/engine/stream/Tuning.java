package io.annals.engine.stream;

import io.annals.deployment.Budget;
import io.annals.kafka.Clients;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;

/** The Streams settings that bear on speed. The benchmarks give their baselines the same. */
public final class Tuning {
    private Tuning() {}

    /** Exactly-once, with the user's kafka block over our defaults. */
    public static Properties settings(Clients clients, StateMemory memory, int threads, Budget budget) {
        Properties settings = new Properties();
        Map<String, Object> defaults = new HashMap<>(clients.producerDefaults());
        defaults.put(
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                Math.toIntExact(clients.transactionTimeout().toMillis()));
        // A transaction often starts before the last one's markers are written, and then waits this long to retry.
        defaults.put(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 10);
        // With more, the producer's thread spins while a later batch waits for the retry of an earlier one.
        defaults.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        defaults.keySet().removeAll(clients.given().keySet());
        defaults.forEach((name, value) -> settings.put(StreamsConfig.producerPrefix(name), value));
        settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, threads);
        // Only committed writes reach RocksDB, so a crash does not make Streams wipe it and read the whole changelog.
        settings.put(StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG, true);
        // Streams waits this long after each commit, even with records at hand, so it must be well below the interval.
        settings.put(StreamsConfig.POLL_MS_CONFIG, 20 * budget.idleFactor());
        budget.idleConsumer(clients)
                .forEach((name, value) -> settings.put(StreamsConfig.mainConsumerPrefix(name), value));
        // A task has one partition, so there is no other to wait for, and Streams need not check that for each record.
        settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
        // This interval is for a history that is behind. Otherwise Pace commits sooner.
        settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1000);
        settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, Clients.RECORDS_PER_POLL);
        // Records that wait in Streams outlive a garbage collection, and then fill the old generation.
        settings.put(StreamsConfig.BUFFERED_RECORDS_PER_PARTITION_CONFIG, Clients.RECORDS_PER_POLL);
        // Streams' own default, since a changelog's records are small.
        settings.put(StreamsConfig.restoreConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 1000);
        settings.putAll(clients.given());
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        settings.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, StateMemory.Setter.class);
        settings.put(StateMemory.PROPERTY, memory);
        return settings;
    }
}
