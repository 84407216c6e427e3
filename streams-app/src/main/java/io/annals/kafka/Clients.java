package io.annals.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;

/** The settings of each kind of client: Annals' defaults, the user's {@code kafka} block, then what must hold. */
public final class Clients {
    /**
     * Small, so that a poll's records are still in the processor's cache when they are used, and are garbage before the
     * next collection.
     */
    public static final int RECORDS_PER_POLL = 200;

    /** For a client that lives for a moment. Publishing its metrics would cost more than its work. */
    static final Map<String, Object> BRIEF = Map.of(
            CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG,
            "",
            CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG,
            false);

    private static final Pattern FOR_ONE_CLIENT =
            Pattern.compile("((main\\.|restore\\.|global\\.)?consumer|producer|admin|topic)\\..*");

    private final Map<String, String> given;
    private final int maxBytes;
    private final ClientFactory factory;

    public Clients(Map<String, String> given, int maxBytes) {
        this(given, maxBytes, ClientFactory.REAL);
    }

    public Clients(Map<String, String> given, int maxBytes, ClientFactory factory) {
        this.factory = factory;
        this.given = given;
        this.maxBytes = maxBytes;
    }

    public String address() {
        return requireNonNull(given.get("bootstrap.servers"));
    }

    public Map<String, String> given() {
        return given;
    }

    /** The user's settings for every kind of client. */
    private Map<String, String> common() {
        Map<String, String> common = new HashMap<>(given);
        common.keySet()
                .removeIf(key -> FOR_ONE_CLIENT.matcher(key).matches()
                        || key.equals("client.id")
                        || key.equals(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG));
        return common;
    }

    public Admin admin() {
        // Short enough that an outage is reported, and a stop obeyed, soon.
        return factory.admin(settings(
                "admin.",
                given.containsKey("request.timeout.ms")
                        ? Map.of()
                        : Map.of("request.timeout.ms", "10000", "default.api.timeout.ms", "10000")));
    }

    public Map<String, Object> producerDefaults() {
        return Map.of(
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4",
                ProducerConfig.BATCH_SIZE_CONFIG,
                Math.min(512 << 10, maxBytes / 2),
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                maxBytes,
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                Math.max(32L << 20, 2L * maxBytes));
    }

    public Duration transactionTimeout() {
        String name = ProducerConfig.TRANSACTION_TIMEOUT_CONFIG;
        return Duration.ofMillis(Long.parseLong(settings("producer.", Map.of(name, "30000"))
                .getOrDefault(name, "")
                .toString()
                .strip()));
    }

    /**
     * A producer without transactions. It keeps one batch in flight, since a new partition can accept the second of two
     * and lose the first.
     */
    public Producer<byte[], byte[]> producer() {
        return producer(Map.of());
    }

    /** As {@link #producer()}, for a few small records. */
    public Producer<byte[], byte[]> briefProducer() {
        Map<String, Object> own = new HashMap<>(BRIEF);
        own.put(ProducerConfig.BATCH_SIZE_CONFIG, 16 << 10);
        return producer(own);
    }

    private Producer<byte[], byte[]> producer(Map<String, Object> own) {
        Map<String, Object> settings = settings("producer.", producerDefaults());
        settings.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        settings.putAll(own);
        return factory.producer(settings);
    }

    /** A producer, and how long one of its transactions may take. */
    public record Transactional(Producer<byte[], byte[]> producer, Duration longest) {}

    /**
     * A transactional producer, with the longest timeout up to this one that the brokers allow. Any earlier producer
     * with the id is fenced, and its transaction aborted.
     */
    public Transactional transactional(String id, Duration longest) {
        Producer<byte[], byte[]> producer = producer(Map.of(
                // It waits this long several times before its first transaction, and once between any two.
                ProducerConfig.RETRY_BACKOFF_MS_CONFIG,
                settings("producer.", Map.of()).getOrDefault(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 10),
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                id,
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                Math.toIntExact(longest.toMillis())));
        try {
            producer.initTransactions();
            return new Transactional(producer, longest);
        } catch (KafkaException failure) {
            producer.close(Duration.ZERO);
            // Only the broker knows its transaction.max.timeout.ms, and only this text says that it was passed.
            if (String.valueOf(failure.getMessage()).contains("transaction.max.timeout.ms")
                    && longest.toMillis() > 200) {
                return transactional(id, longest.dividedBy(2));
            }
            throw failure;
        }
    }

    public static CompletableFuture<RecordMetadata> send(
            Producer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record) {
        CompletableFuture<RecordMetadata> sent = new CompletableFuture<>();
        Future<?> unused = producer.send(record, (place, failure) -> {
            if (failure == null) {
                sent.complete(place);
            } else {
                sent.completeExceptionally(failure);
            }
        });
        return sent;
    }

    /** A consumer that reads only committed records, and never moves or stores its position by itself. */
    public Consumer<byte[], byte[]> consumer(Map<String, Object> own) {
        Map<String, Object> settings =
                settings("consumer.", Map.of(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, RECORDS_PER_POLL));
        settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        settings.putAll(own);
        return factory.consumer(settings);
    }

    private Map<String, Object> settings(String prefix, Map<String, Object> defaults) {
        Map<String, Object> settings = new HashMap<>(defaults);
        settings.putAll(common());
        settings.putAll(under(prefix));
        return settings;
    }

    /** The address and the login, for a library that makes all kinds of client from one set of settings. */
    public Map<String, String> connection() {
        Map<String, String> settings = common();
        under("producer.").forEach((key, value) -> {
            if (key.matches("(sasl|ssl|security)\\..*")) {
                settings.put(key, value);
            }
        });
        return settings;
    }

    /** The user's settings for the topics that Annals creates. */
    public Map<String, String> topicSettings() {
        return under("topic.");
    }

    /** The user's settings that start with the prefix, without it. */
    private Map<String, String> under(String prefix) {
        return given.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .collect(toMap(key -> key.substring(prefix.length()), given::get));
    }
}
