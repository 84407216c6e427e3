package io.annals.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.annals.base.Outage;
import io.annals.config.Connector;
import io.annals.source.catalog.Selection;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TrackedTable;
import io.annals.source.records.SnapshotProgress;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs Debezium by turns for the stream and for the snapshots that fall due, and looks at the source meanwhile. Debezium's thread and the caller's
 * share the tables and the source's connection, under this object's lock.
 *
 * <p>Once a slot exists, Debezium's own snapshot would skip what the slot holds, deletes included. So each later snapshot has a run of its own, and
 * the stream then goes on from where it was. A snapshot that repairs a table waits until the stream has caught up, since changes that arrive after it
 * cannot start before it.
 */
final class CaptureLoop {
    private static final Duration LOOK_IN_HURRY = Duration.ofMillis(300);
    /** The pause between two looks is so many times the length of one, within limits. */
    private static final int LOOK_SHARE = 20;

    private static final Duration LONG_WAIT = Duration.ofSeconds(3);

    /** A snapshot that is due, with what it waits for. */
    private record Wait(TrackedTable.Snapshot snapshot, Instant since, Watch.Gate gate) {}

    private final Capture capture;
    private final CaptureSession session;
    private final CaptureSettings settings;
    private final TrackedTables tables;
    private final Watch watch;
    private final Map<String, String> defaults;
    private final Duration interval;
    private final Deque<Watch.Moment> undelivered = new ArrayDeque<>();
    private final Map<TrackedTable, Wait> waits = new HashMap<>();
    private final Outage transactions;
    private Duration pause = Duration.ZERO;
    private Instant looked = Instant.MIN;
    private Instant sourceTime = Instant.MIN;
    private Instant delivered = Instant.MIN;
    private volatile long reached = -1;
    private List<TrackedTable> ready = List.of();

    CaptureLoop(
            Capture capture, CaptureSession session, TrackedTables tables, Watch watch, Map<String, String> defaults)
            throws SQLException {
        this.capture = capture;
        this.session = session;
        this.tables = tables;
        this.watch = watch;
        this.defaults = defaults;
        settings = new CaptureSettings(capture.config());
        interval = capture.isInHurry()
                ? LOOK_IN_HURRY
                : capture.services().timings().catalog();
        transactions = new Outage("the source's open transactions", capture.messages());
        tick();
        capture.topicsMade();
    }

    /**
     * Runs until shutdown.
     *
     * @param streamed what the stream needs besides the defaults
     * @param reader how the source knows capture, for messages
     */
    void run(Map<String, String> streamed, Map<String, String> snapshotted, String reader, Watch.Gate mayStream)
            throws IOException, SQLException {
        boolean told = false;
        while (!capture.shutdown().isRequested()) {
            tick();
            if (!ready.isEmpty()) {
                snapshot(ready, snapshotted);
            } else if (hasFirstSnapshotDue()
                    || !mayStream.isOpen()
                    || tables.toStream().tables().isEmpty()) {
                capture.shutdown().await(Duration.ofMillis(50));
            } else {
                if (!told) {
                    capture.messages().say("streaming " + names(tables.present()) + " " + reader);
                }
                told = true;
                stream(streamed, new Run(List.of()));
            }
        }
    }

    /** Makes a new slot, with Debezium's own snapshot, which meets the stream exactly. */
    void begin(Map<String, String> streamed, String reader) throws IOException, SQLException {
        // The server makes no slot before they have ended, and Debezium would give up without saying why.
        for (Watch.Gate gate = watch.snapshotGate();
                !gate.isOpen();
                capture.shutdown().throwIfRequested()) {
            capture.shutdown().await(Duration.ofMillis(100));
            if (looked.plus(LONG_WAIT).isBefore(Instant.now())) {
                transactions.tell("they must end before the slot can be made");
            }
        }
        transactions.over();
        List<TrackedTable> due = due();
        Map<String, String> first = new HashMap<>(streamed);
        if (!due.isEmpty()) {
            first.put("snapshot.mode", "initial");
            first.put(
                    "snapshot.include.collection.list",
                    SourceTable.regexes(due.stream().map(TrackedTable::table).toList()));
        }
        capture.messages()
                .say((due.isEmpty() ? "streaming " + names(tables.present()) : "taking a snapshot of " + names(due))
                        + " " + reader);
        takeSnapshot(due, () -> stream(first, new Run(due)));
    }

    /** Streams only until Debezium has stored a position to resume from, or a stop is requested. */
    void storePosition(Map<String, String> streamed) throws IOException, SQLException {
        Map<String, String> eager = new HashMap<>(streamed);
        eager.put("offset.flush.interval.ms", "0");
        stream(eager, new Run(List.of()) {
            @Override
            boolean hasEnded() {
                return isAbandoned() || (reached >= 0 && session.log().offset().isPresent());
            }
        });
    }

    private void stream(Map<String, String> more, Run run) throws IOException, SQLException {
        Map<String, String> connector = session.settings(defaults, run.selection);
        connector.put("snapshot.mode", "no_data");
        connector.putAll(more);
        connector.putAll(run.progress.settings());
        session.stream(connector, run);
    }

    private void snapshot(List<TrackedTable> due, Map<String, String> more) throws IOException, SQLException {
        capture.messages().say("taking a snapshot of " + names(due));
        Run run = new Run(due) {
            @Override
            boolean goesOnAfterSnapshot() {
                return false;
            }
        };
        Map<String, String> connector = session.settings(
                defaults,
                new Selection(due.stream().map(TrackedTable::table).collect(toSet()), run.selection.unreadColumns()));
        connector.putAll(more);
        connector.putAll(run.progress.settings());
        for (TrackedTable table : due) {
            String rows = requireNonNull(table.snapshot()).rows();
            String overrides = "snapshot.select.statement.overrides";
            // Debezium could not find another name in the key of a property.
            if (rows != null && table.table().toString().matches("\\w+\\.\\w+")) {
                connector.computeIfAbsent(
                        overrides + "." + table.table(),
                        unset -> "SELECT * FROM " + PostgresSource.sql(table.table()) + " WHERE " + rows);
                connector.merge(overrides, table.table().toString(), (others, own) -> others + "," + own);
            }
        }
        takeSnapshot(due, () -> session.snapshot(connector, run));
    }

    /** Has these snapshots wait for the stream, and then start over. */
    private synchronized void putOff(Collection<TrackedTable> due) {
        due.forEach(TrackedTable::putSnapshotOff);
        waits.clear();
        ready = List.of();
    }

    /** A snapshot fails if its table is migrated just as it begins, and is then only put off. */
    private void takeSnapshot(List<TrackedTable> due, Work snapshot) throws IOException, SQLException {
        Supplier<List<Object>> state = () -> due.stream()
                .<Object>map(table -> List.of(table.seen(), table.trouble() == null))
                .toList();
        List<Object> before = state.get();
        try {
            snapshot.run();
        } catch (CompletionException failure) {
            synchronized (this) {
                watch.look();
                if (state.get().equals(before)) {
                    throw failure;
                }
                putOff(due);
            }
        }
    }

    private interface Work {
        void run() throws IOException, SQLException;
    }

    private static String names(List<TrackedTable> some) {
        return some.size() > 20
                ? some.size() + " tables"
                : SourceTable.names(some.stream().map(TrackedTable::table).toList());
    }

    private synchronized List<TrackedTable> due() {
        return tables.present().stream()
                .filter(table -> table.snapshot() != null && table.trouble() == null)
                .toList();
    }

    private boolean hasFirstSnapshotDue() {
        return due().stream().anyMatch(table -> requireNonNull(table.snapshot()).first());
    }

    /** Tells the histories how far the stream has come, and looks at the source when that is due. */
    private synchronized void tick() throws SQLException {
        boolean looks = looked.plus(pause).isBefore(Instant.now());
        if (looks) {
            Instant began = Instant.now();
            Watch.Moment moment = watch.look();
            looked = Instant.now();
            // Looking at hundreds of tables must not keep the source busy.
            pause = ObjectUtils.max(
                    interval,
                    ObjectUtils.min(
                            interval.multipliedBy(5),
                            Duration.between(began, looked).multipliedBy(LOOK_SHARE)));
            sourceTime = moment.time();
            undelivered.add(moment);
        }
        Watch.Moment passed = null;
        while (!undelivered.isEmpty() && undelivered.getFirst().position() <= reached) {
            passed = undelivered.removeFirst();
        }
        if (passed != null) {
            delivered = passed.time();
            tables.endGaps(ObjectUtils.max(sourceTime, Instant.now()));
            session.log().publishDelivered(passed);
        }
        if (looks || passed != null) {
            findReadySnapshots();
        }
        if ((delivered.isAfter(Instant.MIN) && due().isEmpty())
                || tables.present().isEmpty()) {
            capture.caughtUp();
        }
    }

    private void findReadySnapshots() throws SQLException {
        List<TrackedTable> due = due();
        waits.entrySet()
                .removeIf(wait ->
                        !wait.getValue().snapshot.equals(wait.getKey().snapshot()) || !due.contains(wait.getKey()));
        Watch.Gate gate = waits.keySet().containsAll(due) ? null : watch.snapshotGate();
        List<TrackedTable> found = new ArrayList<>();
        for (TrackedTable table : due) {
            Wait wait = waits.computeIfAbsent(
                    table, unused -> new Wait(requireNonNull(table.snapshot()), sourceTime, requireNonNull(gate)));
            if (wait.snapshot.first() || !delivered.isBefore(wait.since)) {
                if (wait.gate.isOpen()) {
                    found.add(table);
                } else {
                    transactions.tell("they must end before a snapshot");
                }
            }
        }
        if (found.size() == due.size()) {
            transactions.over();
        }
        ready = found;
    }

    /** One run of Debezium. It is abandoned, with nothing more sent and no more offsets kept, once the source has changed under its settings. */
    private class Run implements CaptureSession.Flow {
        private final Selection selection;
        private final Relay relay;
        private final SnapshotProgress progress;
        private final Map<TrackedTable, TrackedTable.Snapshot> snapshots = new HashMap<>();

        private final Selection streamed = tables.toStream();
        private volatile boolean abandoned;
        private volatile boolean snapshotting;

        Run(List<TrackedTable> due) throws SQLException {
            progress = new SnapshotProgress(due, watch::latest, settings.leavesSnapshotsAlone(), capture.messages());
            relay = new Relay(settings, tables, watch, due);
            due.forEach(table -> snapshots.put(table, requireNonNull(table.snapshot())));
            snapshotting = !due.isEmpty();
            selection = snapshotting && !settings.hasTransforms()
                    ? new Selection(streamed.tables(), tables.unread(due))
                    : streamed;
        }

        /** The columns that a snapshot leaves unread are told by name, which will not do for the stream. */
        boolean goesOnAfterSnapshot() {
            return selection.equals(streamed);
        }

        boolean isAbandoned() {
            return abandoned;
        }

        boolean hasEnded() {
            return abandoned || (!snapshotting && !ready.isEmpty());
        }

        @Override
        public List<SourceRecord> prepare(List<SourceRecord> batch) throws SQLException {
            List<SourceRecord> changes =
                    batch.stream().filter(record -> !session.isProgress(record)).toList();
            List<SourceRecord> out = new ArrayList<>(changes.size());
            synchronized (CaptureLoop.this) {
                if (abandoned || batch.isEmpty()) {
                    return List.of();
                }
                watch.before(changes.stream().anyMatch(relay::isNewShape));
                for (SourceRecord record : changes) {
                    if (!watch.takes(record) && (selection.equals(streamed) || Relay.isSnapshotRead(record))) {
                        relay.add(record, out);
                    }
                }
                abandoned = relay.hasMisfit() || (goesOnAfterSnapshot() && isOutdated());
                if (relay.hasMisfit()) {
                    putOff(snapshots.keySet());
                }
            }
            return abandoned ? List.of() : out;
        }

        private boolean isOutdated() {
            return !streamed.serves(tables.toStream());
        }

        @Override
        public boolean passed(SourceRecord record) {
            if (abandoned) {
                return false;
            }
            capture.flowing();
            CaptureLog log = session.log();
            if (!log.ledger().begun() && settings.connector() == Connector.POSTGRESQL) {
                synchronized (CaptureLoop.this) {
                    log.write(log.ledger().begin());
                }
            }
            if (snapshotting && !CaptureSession.isInSnapshot(record)) {
                endSnapshot();
            } else if (snapshotting && Relay.isSnapshotRead(record)) {
                progress.passed(record).ifPresent(this::store);
            }
            OptionalLong position = abandoned || snapshotting ? OptionalLong.empty() : watch.reached(record);
            position.ifPresent(past -> reached = past);
            return position.isPresent();
        }

        private void store(Runnable note) {
            synchronized (CaptureLoop.this) {
                note.run();
                tables.store();
            }
        }

        private void endSnapshot() {
            synchronized (CaptureLoop.this) {
                snapshots.forEach(TrackedTable::snapshotTaken);
                tables.store();
                waits.clear();
                ready = List.of();
                snapshotting = false;
                abandoned = !goesOnAfterSnapshot();
            }
        }

        @Override
        public boolean isDone() throws SQLException {
            synchronized (CaptureLoop.this) {
                tick();
                abandoned |= !snapshotting && isOutdated();
                return hasEnded();
            }
        }
    }
}
