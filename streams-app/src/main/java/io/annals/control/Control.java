package io.annals.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.annals.config.HistoryConfig;
import io.annals.config.Shaping;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import io.annals.report.Problem;
import io.annals.schema.RawJson;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** Follows and writes a deployment's control topic, whose values are JSON. For many threads. */
public final class Control {
    private static final long FORMAT = 1;
    private static final Duration FRESH = Duration.ofMillis(400);
    private static final String PAUSE = "/pause/";
    private static final String SETTINGS = "/settings";
    private static final String AMENDMENT = "/amendment/";

    /** A request that no copy runs the history. It lapses unless its holder renews it. */
    public record Lease(String holder, String command, Instant until) {}

    /** A history's leases, and a number that changes with each of its amendments. */
    public record Standing(List<Lease> leases, long revision) {
        /** Whether no amendment has begun since the history had this revision. */
        public boolean isUntouchedSince(long known) {
            return leases.isEmpty() && revision == known;
        }

        public Optional<Lease> heldAt(Instant now) {
            return leases.stream().filter(lease -> lease.until.isAfter(now)).findAny();
        }
    }

    private final Cluster cluster;
    private final String name;
    private final Map<String, Map<?, ?>> entries = new TreeMap<>();
    private final Map<String, Long> revisions = new HashMap<>();
    private @Nullable Topic topic;
    private Map<Integer, Long> next = Map.of();
    private Instant read = Instant.MIN;

    public Control(Cluster cluster, String deployment) {
        this.cluster = cluster;
        name = topic(deployment).name();
    }

    public static TopicSpec topic(String deployment) {
        return TopicSpec.compacted(deployment + ".control", 1, 1 << 20).withSegmentBytes(4 << 20);
    }

    /** As it was a moment ago. Many histories ask often, and share one look. */
    public synchronized Standing recent(HistoryConfig history) {
        return read.plus(FRESH).isBefore(Instant.now()) ? current(history) : standing(history);
    }

    public synchronized Standing current(HistoryConfig history) {
        catchUp();
        return standing(history);
    }

    private void catchUp() {
        Topic known = topic == null ? cluster.find(name).orElse(null) : topic;
        topic = known;
        if (known != null) {
            Map<Integer, Long> ends = cluster.stableEnds(known);
            cluster.readAll(known, next.isEmpty() ? cluster.starts(known) : next, ends, this::take);
            next = ends;
        }
        read = Instant.now();
    }

    private void take(ConsumerRecord<byte[], byte[]> record) {
        String key = new String(record.key(), UTF_8);
        if (record.value() == null) {
            entries.remove(key);
        } else if (RawJson.parse(new String(record.value(), UTF_8)) instanceof Map<?, ?> value
                && RawJson.whole(value.get("format")).orElse(0) == FORMAT) {
            entries.put(key, value);
            if (key.contains(AMENDMENT)) {
                revisions.put(key.substring(0, key.indexOf('/')), record.offset());
            }
        } else {
            throw Problem.stop(
                    "the record at offset " + record.offset() + " of " + name + " needs a later version of Annals");
        }
    }

    private Standing standing(HistoryConfig history) {
        String prefix = history.id() + PAUSE;
        return new Standing(
                entries.entrySet().stream()
                        .filter(entry -> entry.getKey().startsWith(prefix))
                        .map(entry -> new Lease(
                                entry.getKey().substring(prefix.length()),
                                String.valueOf(entry.getValue().get("command")),
                                Instant.parse(String.valueOf(entry.getValue().get("until")))))
                        .toList(),
                revisions.getOrDefault(history.id(), -1L));
    }

    /** Those that the history was last run or amended with. */
    public synchronized Optional<Shaping> settings(HistoryConfig history, Topic output) {
        catchUp();
        Map<?, ?> entry = entries.get(history.id() + SETTINGS);
        if (entry == null
                || !output.id().equals(entry.get("topic_id"))
                || !(entry.get("settings") instanceof Map<?, ?> settings)) {
            return Optional.empty();
        }
        return Optional.of(new Shaping(settings.entrySet().stream()
                .collect(toMap(setting -> String.valueOf(setting.getKey()), Map.Entry::getValue))));
    }

    public ProducerRecord<byte[], byte[]> settingsRecord(HistoryConfig history, Topic output) {
        return record(
                history.id() + SETTINGS,
                Map.of("topic_id", output.id(), "settings", Shaping.of(history).settings()));
    }

    public ProducerRecord<byte[], byte[]> amendmentRecord(
            HistoryConfig history, Topic output, int number, Map<String, Object> report) {
        return record(
                history.id() + AMENDMENT + output.id() + "/" + number,
                Map.of("at", Instant.now().toString(), "report", report));
    }

    public void hold(HistoryConfig history, Lease lease) {
        send(record(
                history.id() + PAUSE + lease.holder,
                Map.of("command", lease.command, "until", lease.until.toString())));
    }

    public void release(HistoryConfig history, String holder) {
        send(new ProducerRecord<>(name, 0, (history.id() + PAUSE + holder).getBytes(UTF_8), null));
    }

    private ProducerRecord<byte[], byte[]> record(String key, Map<String, Object> fields) {
        Map<String, Object> value = new TreeMap<>(fields);
        value.put("format", FORMAT);
        return new ProducerRecord<>(
                name, 0, key.getBytes(UTF_8), RawJson.text(value).getBytes(UTF_8));
    }

    public void send(ProducerRecord<byte[], byte[]> record) {
        CompletableFuture<RecordMetadata> sent;
        try (KafkaProducer<byte[], byte[]> producer = cluster.clients().producer()) {
            sent = Clients.send(producer, record);
        }
        sent.join();
    }
}
