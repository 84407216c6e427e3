package io.annals.inspect.status;

import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.config.HistoryConfig;
import io.annals.deployment.ControlLog;
import io.annals.deployment.DeadLetter;
import io.annals.deployment.Failure;
import io.annals.deployment.Incident;
import io.annals.deployment.LoadedRecords;
import io.annals.deployment.Services;
import io.annals.deployment.recovery.Checkpoint;
import io.annals.deployment.recovery.HistoryEntries;
import io.annals.deployment.recovery.RecoveryTable;
import io.annals.deployment.source.CheckResult;
import io.annals.history.model.Erasures;
import io.annals.history.model.Key;
import io.annals.history.model.Outcome;
import io.annals.input.ChangeReader;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.inspect.status.Completeness.Sample;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.postgres.Sql;
import io.annals.postgres.WriteRefused;
import io.annals.schema.registry.RegistryFailure;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a history's rows in {@code annals_status}, {@code annals_incidents} and {@code annals_recovery} up to date. All that it writes can be
 * read from Kafka again.
 */
public final class StatusKeeper {
    private static final int BATCH = 10_000;
    private static final int QUICK_ROUNDS = 10;
    private static final Set<Failure> OUTAGES =
            Set.of(Failure.KAFKA_DOWN, Failure.DATABASE_DOWN, Failure.REGISTRY_DOWN);

    private final Services services;
    private final Cluster cluster;
    private final HistoryConfig history;
    private final DataSource database;
    private final Completeness completeness;
    private final Backlog unloaded;
    private final LoadedRecords log;

    /** The oldest sample that the table has yet to reach. Under load, it never reaches the newest one. */
    private @Nullable Sample awaited;

    private volatile boolean hasCheckpoint;
    private volatile Settled settled = Settled.NOT;

    /**
     * What the tables say of a history that has come to rest, which stays true as the source's clock moves on.
     *
     * @param checkpoint when the one in annals_recovery was taken, if it is of that state
     */
    public record Settled(boolean caughtUp, @Nullable Instant checkpoint) {
        static final Settled NOT = new Settled(false, null);
    }

    public StatusKeeper(Services services, HistoryConfig history, DataSource database) {
        this.services = services;
        this.history = history;
        this.database = database;
        cluster = services.cluster();
        completeness = new Completeness(services, history);
        unloaded = new Backlog(cluster);
        log = new LoadedRecords(cluster, history);
    }

    /** Updates the tables at intervals, until it is asked to end. */
    public void run(Shutdown ended) {
        // Until there is a checkpoint, a loss of Kafka would leave a gap.
        for (int round = 0;
                !ended.await(services.timings().status().dividedBy(round < QUICK_ROUNDS && !hasCheckpoint ? 5 : 1));
                round++) {
            update(1);
        }
    }

    /** Updates the tables for a history that has come to rest. It takes two samples to tell that it has. Empty if it could not. */
    public Optional<Settled> finish() {
        return update(2) ? Optional.of(settled) : Optional.empty();
    }

    /**
     * Never throws, since the history does not depend on these tables. It is silent on an outage, and on any failure of
     * the registry, since the history reports those itself.
     */
    private synchronized boolean update(int samples) {
        settled = Settled.NOT;
        try {
            Topic output = cluster.topics().find(history.output().topic()).orElse(null);
            if (output != null) {
                for (int i = 1; i < samples; i++) {
                    completeness.sample(output);
                }
                refresh(output);
            }
            return true;
        } catch (CancellationException stopped) {
            // The next run brings the tables up to date.
        } catch (SQLException | RuntimeException failure) {
            boolean silent = OUTAGES.contains(Failure.of(failure)) || failure instanceof RegistryFailure;
            if (!silent && !services.shutdown().isRequested()) {
                services.messages()
                        .warn(history.table().status() + " and annals_incidents are not up to date: "
                                + Problem.describe(failure));
            }
        }
        return false;
    }

    private void refresh(Topic output) throws SQLException {
        Sample newest = completeness.sample(output);
        Map<Integer, Long> loaded;
        try {
            loaded = log.loaded(database, output).next();
        } catch (WriteRefused notOurs) {
            // The writer reports why the table cannot go on.
            return;
        }
        Predicate<Sample> isLoaded =
                sample -> unloaded.of(output, loaded, sample.outputEnds()).isEmpty();
        boolean hasNewest = isLoaded.test(newest);
        Sample reached = hasNewest
                ? newest
                : Optional.ofNullable(awaited).filter(isLoaded).orElse(null);
        if (reached != null || awaited == null) {
            awaited = newest;
        }
        // Incidents come first, so that no time is called complete before they show what is doubtful in it.
        Erasures erasures = services.control().erasures(history.id());
        long deadLetters = completeness.stored().counts().of(Outcome.DEAD_LETTER);
        if (deadLetters > 0) {
            addDeadLetters(output, erasures);
        }
        try (StatusTables tables = new StatusTables(database, history.table(), output)) {
            List<Incident> incidents = services.control().incidents(history.id(), output);
            List<StatusTables.Entry> unlisted = tables.unlisted(incidents);
            tables.add(unlisted);
            tables.endGaps(incidents);
            if (!unlisted.isEmpty() && !erasures.byDigest().isEmpty()) {
                tables.erase(erasures);
            }
            boolean intact = tables.isLoadedUpTo(loaded);
            Instant through = (intact && reached != null) ? reached.through() : null;
            tables.store(through, intact && hasNewest && newest.caughtUp(), deadLetters);
            Optional<CheckResult> checked = completeness.following().checked();
            if (checked.isPresent()) {
                tables.store(checked.get());
            }
            Optional<Instant> beginning =
                    services.control().pruned(history.id(), output.id()).beginning();
            if (beginning.isPresent()) {
                tables.storeBeginning(beginning.get());
            }
            tables.commit();
            settled = new Settled(intact && hasNewest && newest.caughtUp(), null);
        }
        Checkpoint checkpoint = reached == null || reached.checkpoint() == null
                ? null
                : reached.checkpoint().withLoaded(loaded);
        if (keepForRecovery(output, checkpoint) && checkpoint != null) {
            hasCheckpoint = true;
            settled = new Settled(settled.caughtUp, settled.caughtUp ? checkpoint.at() : null);
        }
    }

    /** In a transaction of its own, so that the status does not depend on a table that an earlier Annals did without. Returns whether it is stored. */
    private boolean keepForRecovery(Topic output, @Nullable Checkpoint checkpoint) throws SQLException {
        ControlLog control = services.control().log();
        try (Connection connection = database.getConnection()) {
            connection.setAutoCommit(false);
            Sql.execute(connection, StatusTables.SETTINGS);
            RecoveryTable recovery = new RecoveryTable(connection, history.table());
            recovery.store(
                    output.id(),
                    control.revision(history.id().kafkaName() + "/"),
                    () -> HistoryEntries.of(control, history.id(), output.id()));
            if (checkpoint != null) {
                recovery.store(checkpoint);
            }
            connection.commit();
            return true;
        } catch (SQLException failure) {
            if (Sql.isTransient(failure)) {
                throw failure;
            }
            services.messages()
                    .warn(history.table().recovery() + " is not up to date, so annals recover would leave a gap: "
                            + Problem.describe(failure));
            return false;
        }
    }

    /** Gives the connection back while it reads Kafka, since the writers share the pool. */
    private void addDeadLetters(Topic output, Erasures erasures) throws SQLException {
        Topic topic = cluster.topics().find(history.output().deadLetterTopic()).orElse(null);
        if (topic == null) {
            return;
        }
        Map<Integer, Long> next = new HashMap<>(cluster.topics().starts(topic));
        try (StatusTables tables = new StatusTables(database, history.table(), output)) {
            tables.deadLetterOffsets(topic).forEach((partition, offset) -> next.merge(partition, offset, Math::max));
        }
        Map<Integer, Long> ends = cluster.topics().stableEnds(topic);
        while (ends.entrySet().stream().anyMatch(end -> next.getOrDefault(end.getKey(), 0L) < end.getValue())) {
            services.shutdown().throwIfRequested();
            List<StatusTables.Entry> entries = readDeadLetters(topic, next, ends, erasures);
            try (StatusTables tables = new StatusTables(database, history.table(), output)) {
                tables.add(entries);
                tables.storeDeadLetterOffsets(topic, next);
                tables.commit();
            }
        }
    }

    /** Reads one batch, and moves the next offsets past it. */
    private List<StatusTables.Entry> readDeadLetters(
            Topic topic, Map<Integer, Long> next, Map<Integer, Long> ends, Erasures erasures) {
        List<StatusTables.Entry> entries = new ArrayList<>();
        try (Formats formats = history.input().openFormats(services.registry(), false)) {
            ChangeReader reader = new ChangeReader(
                    completeness.following().asStored().input(), formats, completeness.stored()::memory);
            boolean all = cluster.reader().read(topic, Map.copyOf(next), ends, record -> {
                DeadLetter.of(record.headers()).ifPresent(letter -> {
                    Key key = reader.key(letter.partition(), ChangeRecord.of(record), completeness.stored())
                            .orElse(null);
                    boolean erased = key != null && erasures.of(key).isPresent();
                    String id = "dead-letter-" + topic.id() + "-" + record.partition() + "-" + record.offset();
                    Instant at = ChangeRecord.timestamp(record.timestamp());
                    Instant changed = reader.time(letter.partition(), ChangeRecord.of(record))
                            .orElse(null);
                    String detail = erased ? StatusTables.ERASED : letter.reason();
                    Incident incident = new Incident(
                            id,
                            Incident.Kind.DEAD_LETTER,
                            at,
                            detail,
                            changed,
                            null,
                            letter.partition(),
                            letter.offset());
                    entries.add(new StatusTables.Entry(incident, erased ? null : key));
                });
                next.put(record.partition(), record.offset() + 1);
                return entries.size() < BATCH;
            });
            if (all) {
                next.putAll(ends);
            }
        }
        return entries;
    }
}
