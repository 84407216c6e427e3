package io.annals.source.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.base.HistoryId;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.source.SourceNotes;
import io.annals.deployment.source.TableReport;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.schema.RawJson;
import io.annals.source.catalog.TrackedTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** What capture keeps in Kafka besides changes: its ledger, Debezium's offsets, and its reports and incidents in the control topic. */
final class CaptureLog {
    private static final String TABLE = "table/";

    private final Services services;
    private final Producer<byte[], byte[]> producer;
    private final Topic ledgerTopic;
    private final Topic offsetTopic;
    private final Map<String, byte[]> stored = new TreeMap<>();
    private volatile @Nullable Ledger ledger;

    CaptureLog(Services services, Producer<byte[], byte[]> producer) {
        this.services = services;
        this.producer = producer;
        CaptureTopics specs = new CaptureTopics(services.config());
        List<Topic> own = services.cluster()
                .maker()
                .ensure(List.of(
                        specs.ledger(),
                        specs.offsets(),
                        Control.topic(services.config().name())));
        ledgerTopic = own.get(0);
        offsetTopic = own.get(1);
    }

    /** Call this only with the source's lock, so that no other copy can be writing the ledger. */
    Optional<Ledger> read() {
        stored.putAll(entries(services.cluster(), services.config()));
        ledger = Optional.ofNullable(stored.remove(Ledger.KEY))
                .map(Ledger::decode)
                .orElse(null);
        return Optional.ofNullable(ledger);
    }

    /** Reads the ledger without making any topic. */
    static Optional<Ledger> ledger(Cluster cluster, Config config) {
        return Optional.ofNullable(entries(cluster, config).get(Ledger.KEY)).map(Ledger::decode);
    }

    static List<TrackedTable> tables(Cluster cluster, Config config) {
        return entries(cluster, config).entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(TABLE))
                .map(entry -> Ledger.decodeTable(entry.getValue()))
                .toList();
    }

    private static Map<String, byte[]> entries(Cluster cluster, Config config) {
        Map<String, byte[]> entries = new HashMap<>();
        cluster.topics()
                .find(new CaptureTopics(config).ledger().name())
                .ifPresent(topic -> cluster.reader()
                        .readAll(topic, record -> entries.put(new String(record.key(), UTF_8), record.value())));
        return entries;
    }

    /** The tables as they were last stored. */
    List<TrackedTable> tables() {
        return stored.values().stream().map(Ledger::decodeTable).toList();
    }

    Ledger ledger() {
        return requireNonNull(ledger);
    }

    /** Stores the ledger if it has changed. As each method here, it waits until Kafka has it. */
    void write(Ledger next) {
        if (!next.equals(ledger)) {
            send(List.of(entry(Ledger.KEY, next.encode())));
            ledger = next;
        }
    }

    /** Stores the tables that have changed. */
    void write(Collection<TrackedTable> tables) {
        List<ProducerRecord<byte[], byte[]>> changed = new ArrayList<>();
        for (TrackedTable table : tables) {
            byte[] value = Ledger.encode(table);
            if (!Arrays.equals(value, stored.put(TABLE + table.topic(), value))) {
                changed.add(entry(TABLE + table.topic(), value));
            }
        }
        send(changed);
    }

    private ProducerRecord<byte[], byte[]> entry(String key, byte[] value) {
        return new ProducerRecord<>(ledgerTopic.name(), key.getBytes(UTF_8), value);
    }

    /** Leaves the control topic with these reports, each under the topic that a config names for its table. */
    void publish(Map<String, TableReport> reports) {
        services.control().log().catchUp();
        send(SourceNotes.of(services).reportRecords(reports));
        services.control().log().catchUp();
    }

    void publishDelivered(Watch.Moment moment) {
        send(List.of(SourceNotes.of(services)
                .deliveredRecord(new SourceNotes.Delivered(moment.time(), moment.position(), ledger().source()))));
    }

    void forgetDelivered() {
        send(List.of(SourceNotes.of(services).deliveredRemoval()));
    }

    /** Ends the gaps of histories whose changes are captured again. They last until then, and not only until they are noticed. */
    void endGaps(Set<HistoryId> histories, Instant end) {
        services.control().log().catchUp();
        List<ProducerRecord<byte[], byte[]>> records = histories.stream()
                .flatMap(history -> services.control().gapEndRecords(history, end).stream())
                .toList();
        if (!records.isEmpty()) {
            send(records);
        }
    }

    /** Records an incident for a history, unless that has not begun. A gap reaches from its latest change on, until {@link #endGaps}. */
    void record(HistoryConfig history, Incident incident) {
        Cluster cluster = services.cluster();
        cluster.topics().find(history.output().topic()).ifPresent(output -> {
            Incident dated = incident.kind() != Incident.Kind.GAP
                    ? incident
                    : incident.between(
                            StoredProgress.read(cluster, services.names(history))
                                    .latestTime()
                                    .orElse(null),
                            null);
            send(List.of(services.control().incidentRecord(history.id(), output, dated)));
        });
    }

    String offsetTopic() {
        return offsetTopic.name();
    }

    /** Returns the offset from which Debezium will go on, if it has stored one in this generation. */
    Optional<Map<?, ?>> offset() {
        return offset(services.cluster(), services.config(), ledger());
    }

    static Optional<Map<?, ?>> offset(Cluster cluster, Config config, Ledger ledger) {
        return offsetRecord(cluster, config, ledger).map(CaptureLog::fields);
    }

    private static Optional<ConsumerRecord<byte[], byte[]>> offsetRecord(
            Cluster cluster, Config config, Ledger ledger) {
        AtomicReference<ConsumerRecord<byte[], byte[]>> latest = new AtomicReference<>();
        cluster.topics()
                .find(new CaptureTopics(config).offsets().name())
                .ifPresent(topic -> cluster.reader().readAll(topic, record -> {
                    if (new String(record.key(), UTF_8).contains(ledger.generation()) && record.value() != null) {
                        latest.set(record);
                    }
                }));
        return Optional.ofNullable(latest.get());
    }

    private static Map<?, ?> fields(ConsumerRecord<byte[], byte[]> offset) {
        return (Map<?, ?>) requireNonNull(RawJson.parse(new String(offset.value(), UTF_8)));
    }

    /** Stores Debezium's offset again, without these fields. Debezium must not be running. */
    void removeFromOffset(Set<String> names) {
        offsetRecord(services.cluster(), services.config(), ledger()).ifPresent(last -> {
            Map<Object, Object> kept = new LinkedHashMap<>(fields(last));
            kept.keySet().removeAll(names);
            send(List.of(new ProducerRecord<>(
                    last.topic(),
                    last.partition(),
                    last.key(),
                    RawJson.text(kept).getBytes(UTF_8))));
        });
    }

    private void send(List<ProducerRecord<byte[], byte[]>> records) {
        records.stream().map(record -> Clients.send(producer, record)).toList().forEach(CompletableFuture::join);
    }
}
