package io.annals.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import io.annals.base.Messages;
import io.annals.base.Shutdown;
import io.annals.config.Config;
import io.annals.deployment.Services;
import io.annals.embedded.CaptureEngine;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Refused;
import io.annals.kafka.Cluster;
import io.annals.kafka.TopicSpec;
import io.annals.source.catalog.Selection;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TrackedTable;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.source.SourceRecord;

/** The Kafka side of one attempt at capturing: its topics, and the Debezium engines that it runs. */
final class CaptureSession implements AutoCloseable {
    /** Debezium logs its settings, and by default does not take a private key for a secret. */
    private static final String SECRETS = "custom.sanitize.pattern";

    private static final String SECRET_NAMES =
            "(?i).*(secret|password|token|jaas\\.config|user\\.info|keystore\\.key|connection\\.?string)$";

    /** The bytes to leave for a record's headers, which can hold a key, and for the header of its batch. */
    private static final int HEADROOM = 64 << 10;

    private static final String HEARTBEATS = "__debezium-heartbeat";

    private final Config config;
    private final CaptureSettings block;
    private final Cluster cluster;
    private final Messages messages;
    private final Shutdown shutdown;
    private final Producer<byte[], byte[]> producer;
    private final Set<String> createdTopics = new HashSet<>();
    private final CaptureTopics specs;
    private final CaptureLog log;

    CaptureSession(Services services) {
        config = services.config();
        cluster = services.cluster();
        messages = services.messages();
        shutdown = services.shutdown();
        block = new CaptureSettings(config);
        specs = new CaptureTopics(config);
        producer = cluster.clients().producer();
        try {
            log = new CaptureLog(services, producer);
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    CaptureLog log() {
        return log;
    }

    /** Creates the change topics. With transforms their names are not known yet, so each waits for its first record. */
    void createTopics(List<TrackedTable> tables) {
        if (!block.hasTransforms()) {
            createTopics(tables.stream().map(TrackedTable::topic));
        }
    }

    private synchronized void createTopics(Stream<String> names) {
        List<TopicSpec> wanted =
                names.filter(createdTopics::add).map(specs::changes).toList();
        if (!wanted.isEmpty()) {
            Map<Boolean, List<TopicSpec>> byPresence = wanted.stream()
                    .collect(partitioningBy(
                            spec -> cluster.topics().find(spec.name()).isPresent()));
            cluster.maker().ensure(requireNonNull(byPresence.get(false)));
            requireNonNull(byPresence.get(true)).forEach(cluster.maker()::raiseSizeLimit);
            wanted.forEach(spec -> cluster.maker().shortfalls(spec).forEach(messages::warn));
        }
    }

    /** Returns the connector's settings: the defaults, then the user's own, then those that Annals must decide. */
    Map<String, String> settings(Map<String, String> defaults, Selection selection) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "poll.interval.ms", "50",
                "offset.flush.interval.ms", "1000",
                // They repeat the connector's name in every record.
                "extended.headers.enabled", "false",
                "max.queue.size.in.bytes", Integer.toString(128 << 20)));
        if (!block.given().containsKey("max.batch.size") && !block.given().containsKey("max.queue.size")) {
            // Less than Debezium's. The garbage collector copies all that waits in the queue, time and again.
            settings.putAll(Map.of("max.batch.size", "1024", "max.queue.size", "2048"));
        }
        settings.putAll(defaults);
        settings.putAll(block.given());
        settings.keySet().removeIf(key -> key.startsWith("topic.creation."));
        if (!selection.unreadColumns().isEmpty()) {
            settings.merge(
                    "column.exclude.list",
                    String.join(",", selection.unreadColumns()),
                    (theirs, ours) -> theirs + "," + ours);
        }
        settings.put("name", config.name() + "-" + log.ledger().generation());
        settings.put("table.include.list", SourceTable.regexes(selection.tables()));
        settings.put("skipped.operations", "none");
        settings.put("topic.heartbeat.prefix", HEARTBEATS);
        settings.put(SECRETS, SECRET_NAMES);
        // A restart must go through our own checks of the source, so the engine does not retry.
        settings.put("errors.max.retries", "0");
        return settings;
    }

    String createSchemaHistoryTopic() {
        TopicSpec spec = specs.schemaHistory();
        cluster.maker().ensure(List.of(spec));
        cluster.maker().shortfalls(spec).forEach(messages::warn);
        return spec.name();
    }

    /** Returns the settings with which Debezium's own Kafka clients reach the cluster. */
    Map<String, String> connection() {
        Map<String, String> settings = cluster.clients().connection();
        settings.put(SECRETS, SECRET_NAMES);
        return settings;
    }

    /** What one run of Debezium is for. */
    interface Flow {
        /** Returns the records to send for a batch. Called on the engine's thread, as is the next. */
        List<SourceRecord> prepare(List<SourceRecord> batch) throws SQLException;

        /** Called once Kafka has the record. Returns whether its offset is safe to resume from. */
        boolean passed(SourceRecord record);

        /** Called often, on the thread that started the run. */
        boolean isDone() throws SQLException;
    }

    /** Runs Debezium from its stored offset, until the flow is done or a stop is requested. */
    void stream(Map<String, String> settings, Flow flow) throws IOException, SQLException {
        Map<String, String> streaming = new HashMap<>(settings);
        connection().forEach(streaming::putIfAbsent);
        streaming.putAll(Map.of(
                "offset.storage",
                "org.apache.kafka.connect.storage.KafkaOffsetBackingStore",
                "offset.storage.topic",
                log.offsetTopic(),
                "offset.storage.partitions",
                "1",
                "offset.storage.replication.factor",
                "-1"));
        run(streaming, flow);
    }

    /** Takes a snapshot, and leaves the stream's offsets alone. */
    void snapshot(Map<String, String> settings, Flow flow) throws IOException, SQLException {
        Map<String, String> once = new HashMap<>(settings);
        once.putAll(Map.of(
                "snapshot.mode",
                "initial_only",
                "offset.storage",
                "org.apache.kafka.connect.storage.MemoryOffsetBackingStore"));
        run(once, flow);
    }

    /** Whether the record is Debezium's own, and tells only how far it has come. */
    boolean isProgress(SourceRecord record) {
        return record.topic().startsWith(HEARTBEATS) || record.topic().equals(block.topicPrefix() + ".message");
    }

    /** Whether more of a snapshot follows. False for its last record, which is a heartbeat if its tables are empty. */
    static boolean isInSnapshot(SourceRecord record) {
        return record.sourceOffset().containsKey("snapshot")
                && !Objects.equals(record.sourceOffset().get("snapshot_completed"), true);
    }

    private void run(Map<String, String> settings, Flow flow) throws IOException, SQLException {
        CaptureEngine.Listener listener = new CaptureEngine.Listener() {
            @Override
            public List<SourceRecord> prepare(List<SourceRecord> batch) {
                try {
                    List<SourceRecord> records = flow.prepare(batch);
                    createTopics(records.stream().map(SourceRecord::topic));
                    return records;
                } catch (SQLException failure) {
                    throw new CompletionException(failure);
                }
            }

            /** An oversized change would hold up all others, so only its size is sent. That becomes a dead letter. */
            @Override
            public ProducerRecord<byte[], byte[]> fit(ProducerRecord<byte[], byte[]> change) {
                long size = (long) ArrayUtils.getLength(change.key()) + ArrayUtils.getLength(change.value());
                return size <= config.maxStoredBytes() - HEADROOM
                        ? change
                        : new ProducerRecord<>(
                                change.topic(), change.partition(), change.key(), Refused.oversized(size));
            }

            @Override
            public boolean passed(SourceRecord record) {
                // Debezium does not send the second half of a key change again if its offset stops at the first.
                return flow.passed(record)
                        && record.value() != null
                        && record.headers().lastWithName(ChangeRecord.NEW_KEY_HEADER) == null;
            }
        };
        try (CaptureEngine engine = CaptureEngine.start(settings, producer, listener)) {
            while (!flow.isDone() && !shutdown.await(Duration.ofMillis(50))) {
                if (engine.hasEnded() && !flow.isDone()) {
                    throw new IOException("Debezium ended by itself. Run with --verbose to see why");
                }
            }
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(5));
    }
}
