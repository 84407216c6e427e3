package io.annals.deployment;

import static java.util.stream.Collectors.toMap;

import io.annals.base.HistoryId;
import io.annals.config.HistoryConfig;
import io.annals.config.RecordedSettings;
import io.annals.history.model.Erasure;
import io.annals.history.model.Erasures;
import io.annals.history.model.Key;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A deployment's control topic, through which its copies and commands agree: pauses, amendments, incidents, erasures,
 * recorded settings and restores. A key is a history's name, a kind and an id, with slashes between. For many threads.
 */
public final class Control {
    private static final long FORMAT = 1;
    private static final String SETTINGS = "/settings";
    private static final String AMENDMENT = "/amendment/";
    private static final String INCIDENT = "/incident/";
    private static final String ERASED = "/erased/";
    private static final String PRUNED = "/pruned/";
    private static final String RESTORE = "/restore/";

    /** How long a copy's report of its restore counts. The copy may have been killed since. */
    private static final Duration RESTORE_HOLDS = Duration.ofSeconds(15);

    /** What one process at a time may do to a history. */
    public enum Work {
        /** Its lease also keeps every copy of run off the history. */
        AMENDMENT("/pause/", "/unfinished"),
        EXTRACT("/extracting/", "/unfinished-extract");

        private final String prefix;
        private final String unfinished;

        Work(String prefix, String unfinished) {
            this.prefix = prefix;
            this.unfinished = unfinished;
        }
    }

    /** A claim to some {@link Work}. It lapses unless its holder renews it, with a later time. */
    public record Lease(String holder, String command, Instant until) {}

    /**
     * An amendment or an extract that is published piece by piece from its journal. An amendment keeps the history paused
     * until all of it is.
     *
     * @param historyTopic the id of the topic that it amends, or for an extract that of the change topic
     * @param next the journal's first offset that is not published yet
     * @param lastPart the offset from which all must be published in one transaction
     * @param records how many are left to publish
     */
    public record Unfinished(
            String command,
            String historyTopic,
            String journalTopic,
            long next,
            long lastPart,
            long end,
            long records) {
        /** Returns it as it is once so many more records, up to this offset, are published. */
        public Unfinished from(long offset, long published) {
            return new Unfinished(command, historyTopic, journalTopic, offset, lastPart, end, records - published);
        }
    }

    /** A history's leases, and a number that changes with each of its amendments. */
    public record PauseState(List<Lease> leases, @Nullable Unfinished unfinished, long revision) {
        public boolean isPaused() {
            return !leases.isEmpty() || unfinished != null;
        }

        /** Whether no amendment has begun since the history had this revision. */
        public boolean isUntouchedSince(long known) {
            return !isPaused() && revision == known;
        }

        public Optional<Lease> heldAt(Instant now) {
            return leases.stream().filter(lease -> lease.until.isAfter(now)).findAny();
        }
    }

    /** How many of a changelog's records a copy has to read, and how many of those are left. */
    public record Restore(long left, long total) {}

    private record RestoreReport(long left, long total, Instant at) {}

    private record StoredErasure(Instant through, Instant at, List<Long> ends) {}

    private record StoredSettings(String topicId, Map<String, Object> settings) {}

    private record StoredAmendment(Instant at, Map<String, Object> report) {}

    private final Cluster cluster;
    private final ControlLog log;

    public Control(Cluster cluster, String deployment) {
        this.cluster = cluster;
        log = new ControlLog(cluster, topic(deployment).name());
    }

    public ControlLog log() {
        return log;
    }

    public static TopicSpec topic(String deployment) {
        return TopicSpec.compacted(deployment + ".control", 1, 1 << 20).withSegmentBytes(4 << 20);
    }

    /** The history's pauses as they were a moment ago. */
    public PauseState recent(HistoryId history) {
        // An amendment ends its lease after it commits, so both must be of one reading.
        synchronized (log) {
            log.refresh();
            long revision = log.offsets(history.kafkaName() + AMENDMENT).values().stream()
                    .reduce(-1L, Math::max);
            return new PauseState(
                    leases(history, Work.AMENDMENT),
                    unfinished(log, history, Work.AMENDMENT).orElse(null),
                    revision);
        }
    }

    public PauseState current(HistoryId history) {
        log.catchUp();
        return recent(history);
    }

    /** As of the last look at the topic. */
    List<Lease> leases(HistoryId history, Work work) {
        return log.all(history.kafkaName() + work.prefix, "holder", Lease.class);
    }

    /** Whether a lease had not run out at the last look at the topic. */
    public boolean isAtWork(HistoryId history, Work work) {
        return leases(history, work).stream().anyMatch(lease -> lease.until.isAfter(Instant.now()));
    }

    void hold(HistoryId history, Work work, Lease lease) {
        send(log.record(FORMAT, history.kafkaName() + work.prefix + lease.holder, lease, "holder"));
    }

    void release(HistoryId history, Work work, String holder) {
        send(log.removal(history.kafkaName() + work.prefix + holder));
    }

    /** As of the last look at the topic. */
    public static Optional<Unfinished> unfinished(ControlLog log, HistoryId history, Work work) {
        return log.find(history.kafkaName() + work.unfinished, Unfinished.class);
    }

    /** Null removes the entry. */
    public ProducerRecord<byte[], byte[]> unfinishedRecord(HistoryId history, Work work, @Nullable Unfinished left) {
        String key = history.kafkaName() + work.unfinished;
        return left == null ? log.removal(key) : log.record(ControlLog.LATEST_FORMAT, key, left);
    }

    /** As of the last look at the topic. Dead letters are not among them, since they have a topic of their own. */
    public List<Incident> incidents(HistoryId history, Topic output) {
        return incidents(history, output.id());
    }

    private List<Incident> incidents(HistoryId history, String topicId) {
        return log.all(history.kafkaName() + INCIDENT + topicId + "/", "name", Incident.class);
    }

    public ProducerRecord<byte[], byte[]> incidentRecord(HistoryId history, Topic output, Incident incident) {
        return incidentRecord(history, output.id(), incident);
    }

    private ProducerRecord<byte[], byte[]> incidentRecord(HistoryId history, String topicId, Incident incident) {
        return log.record(
                incident.kind().format(),
                history.kafkaName() + INCIDENT + topicId + "/" + incident.name(),
                incident,
                "name");
    }

    /** The records that give this end to capture's gaps which have none, as of the last look at the topic. */
    public List<ProducerRecord<byte[], byte[]>> gapEndRecords(HistoryId history, Instant end) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        String all = history.kafkaName() + INCIDENT;
        for (String topicId : log.offsets(all).keySet().stream()
                .map(key -> StringUtils.substringBefore(key, '/'))
                .distinct()
                .toList()) {
            for (Incident incident : incidents(history, topicId)) {
                if (incident.isOpenGap()) {
                    records.add(incidentRecord(history, topicId, incident.between(incident.from(), end)));
                }
            }
        }
        return records;
    }

    /** Erasures go with the history's name alone, so that they hold even if its topics are made again. */
    public Erasures erasures(HistoryId history) {
        log.catchUp();
        String prefix = history.kafkaName() + ERASED;
        Map<String, Erasure> byDigest = new LinkedHashMap<>();
        log.offsets(prefix).keySet().forEach(digest -> {
            StoredErasure stored =
                    log.find(prefix + digest, StoredErasure.class).orElseThrow();
            Map<Integer, Long> ends = IntStream.range(0, stored.ends.size())
                    .boxed()
                    .collect(toMap(partition -> partition, stored.ends::get));
            byDigest.put(digest, new Erasure(stored.through, stored.at, ends));
        });
        return new Erasures(byDigest);
    }

    public ProducerRecord<byte[], byte[]> erasureRecord(HistoryId history, Key key, Erasure erasure) {
        List<Long> ends = List.copyOf(new TreeMap<>(erasure.ends()).values());
        return log.record(
                FORMAT,
                history.kafkaName() + ERASED + Erasures.digest(key),
                new StoredErasure(erasure.through(), erasure.at(), ends));
    }

    /** As of the last look at the topic. */
    public Pruned pruned(HistoryId history, String topicId) {
        return log.find(history.kafkaName() + PRUNED + topicId, Pruned.class).orElse(Pruned.NEVER);
    }

    public ProducerRecord<byte[], byte[]> prunedRecord(HistoryId history, Topic output, Pruned pruned) {
        return log.record(ControlLog.LATEST_FORMAT, history.kafkaName() + PRUNED + output.id(), pruned);
    }

    /** Returns each history that has run, by its name in Kafka, with the id of its topic. */
    public Map<String, String> histories() {
        log.catchUp();
        return log.offsets("").keySet().stream()
                .filter(key -> key.matches("[^/]+" + SETTINGS))
                .collect(toMap(
                        key -> Strings.CS.removeEnd(key, SETTINGS),
                        key -> log.find(key, StoredSettings.class).orElseThrow().topicId,
                        (one, other) -> one,
                        TreeMap::new));
    }

    /** Removes a history's entries, but for its erasures. The one by which {@link #histories} knows it goes last. */
    public void forget(String kafkaName) {
        log.catchUp();
        send(log.offsets(kafkaName + "/").keySet().stream()
                .map(rest -> "/" + rest)
                .filter(rest -> !rest.startsWith(ERASED))
                .sorted(Comparator.comparing(SETTINGS::equals))
                .map(rest -> log.removal(kafkaName + rest))
                .toList());
    }

    /** The settings that the history was last run or amended with. */
    public Optional<RecordedSettings> settings(HistoryId history, Topic output) {
        log.catchUp();
        return log.find(history.kafkaName() + SETTINGS, StoredSettings.class)
                .filter(stored -> stored.topicId.equals(output.id()))
                .map(stored -> new RecordedSettings(stored.settings));
    }

    /** The records that store the history's settings, after an incident for each that has changed. */
    public List<ProducerRecord<byte[], byte[]>> settingsRecords(HistoryConfig history, Topic output) {
        String key = history.id().kafkaName() + SETTINGS;
        RecordedSettings own = RecordedSettings.of(history);
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        settings(history.id(), output).map(own::changesFrom).orElse(Map.of()).forEach((setting, change) -> {
            String incident = "settings-" + log.offsets(key).get("") + "-" + setting;
            records.add(incidentRecord(history.id(), output, Incident.now(incident, Incident.Kind.SETTINGS, change)));
        });
        records.add(log.record(FORMAT, key, new StoredSettings(output.id(), own.settings())));
        return records;
    }

    public ProducerRecord<byte[], byte[]> amendmentRecord(
            HistoryId history, Topic output, int number, Map<String, Object> report) {
        return log.record(
                FORMAT,
                history.kafkaName() + AMENDMENT + output.id() + "/" + number,
                new StoredAmendment(Instant.now(), report));
    }

    /** The number of the history's last amendment; 0 if there has been none. */
    public int lastAmendment(HistoryId history, Topic output) {
        log.catchUp();
        String prefix = history.kafkaName() + AMENDMENT + output.id() + "/";
        return log.offsets(prefix).keySet().stream().map(Integer::valueOf).reduce(0, Math::max);
    }

    /** The commands that have made the history's amendments after this one. */
    public List<String> commandsAfter(HistoryId history, Topic output, int amendment) {
        String prefix = history.kafkaName() + AMENDMENT + output.id() + "/";
        return IntStream.rangeClosed(amendment + 1, lastAmendment(history, output))
                .mapToObj(number -> log.find(prefix + number, StoredAmendment.class))
                .flatMap(Optional::stream)
                .map(stored -> String.valueOf(stored.report.get("command")))
                .toList();
    }

    /** The restores that are under way in all copies, added up. */
    public Restore restore(HistoryId history) {
        log.catchUp();
        return log.all(history.kafkaName() + RESTORE, "instance", RestoreReport.class).stream()
                .filter(report -> report.at.plus(RESTORE_HOLDS).isAfter(Instant.now()))
                .map(report -> new Restore(report.left, report.total))
                .reduce(new Restore(0, 0), (one, other) -> new Restore(one.left + other.left, one.total + other.total));
    }

    /** Reports how far this copy is with restoring its state. */
    public void tell(HistoryId history, String instance, Restore restore) {
        String key = history.kafkaName() + RESTORE + instance;
        if (restore.left == 0) {
            send(log.removal(key));
        } else {
            send(log.record(FORMAT, key, new RestoreReport(restore.left, restore.total, Instant.now())));
        }
    }

    /** Outside any transaction. Returns once Kafka has it. */
    public void send(ProducerRecord<byte[], byte[]> record) {
        send(List.of(record));
    }

    public void send(List<ProducerRecord<byte[], byte[]>> records) {
        List<CompletableFuture<RecordMetadata>> sent;
        try (Producer<byte[], byte[]> producer = cluster.clients().briefProducer()) {
            sent = records.stream()
                    .map(record -> Clients.send(producer, record))
                    .toList();
        }
        sent.forEach(CompletableFuture::join);
    }
}
