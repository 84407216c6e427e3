package io.annals.source.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.annals.config.Connector;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Services;
import io.annals.deployment.source.SourcePoint;
import io.annals.deployment.source.TableReport;
import io.annals.source.catalog.TrackedTable;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out what a loss of Kafka has left of capture, and has it go on: from its slot where that reaches back to a history's table, and else after a gap. */
public final class CaptureRecovery implements AutoCloseable {
    private static final String GAP =
            "Kafka was lost or put back from a backup, and capture could not go back in the source's log";

    /**
     * A history that capture fills.
     *
     * @param point how far its table is complete; null if that is not known
     * @param isRebuilt whether it is made again from its table, so that what Kafka has of it does not count
     */
    public record Reader(HistoryConfig history, @Nullable SourcePoint point, boolean isRebuilt, boolean hasGap) {}

    private final Services services;
    private final CaptureSettings settings;
    private final @Nullable PostgresSource postgres;
    private final @Nullable BinlogSource binlog;
    private final @Nullable CaptureSlot slot;
    private final long confirmed;
    private final long logEnd;
    private final @Nullable Ledger ledger;
    private final @Nullable Map<?, ?> offset;

    public CaptureRecovery(Services services) throws SQLException {
        this.services = services;
        settings = new CaptureSettings(services.config());
        postgres = settings.connector() == Connector.POSTGRESQL ? new PostgresSource(settings.given()) : null;
        binlog = postgres == null ? new BinlogSource(settings.given(), settings.connector()) : null;
        // The slot first, since a capture that is running moves it only to an offset that it has stored.
        slot = postgres == null ? null : postgres.slot(settings.slot());
        confirmed = postgres == null ? 0 : postgres.confirmed(settings.slot());
        logEnd = postgres == null ? 0 : postgres.now().position();
        ledger = CaptureLog.ledger(services.cluster(), services.config()).orElse(null);
        offset = ledger == null
                ? null
                : CaptureLog.offset(services.cluster(), services.config(), ledger)
                        .orElse(null);
    }

    /** Whether Kafka no longer has the place where the source's log can be read on. */
    public boolean hasLostItsPlace() {
        if (ledger == null) {
            return true;
        }
        return slot != null
                && ledger.begun()
                && ledger.source().equals(slot.name())
                && (!slot.exists() || slot.lost() || (offset != null && RestoredSource.isPast(confirmed, offset)));
    }

    /** Whether the next change that capture sends will follow the last one in the change topics. */
    public boolean continuesTopics() {
        return !hasLostItsPlace() && offset != null;
    }

    /** Whether the slot still has every change from this point on. */
    public boolean reachesBack(@Nullable SourcePoint point) {
        return point != null
                && point.report().ledgerEntry() != null
                && slot != null
                && slot.exists()
                && !slot.lost()
                && slot.name().equals(point.reader())
                && confirmed <= point.position()
                && point.position() <= logEnd;
    }

    /** Keeps capture from starting until this is closed. Returns false if it is running. */
    public boolean lock() throws SQLException {
        if (postgres != null) {
            postgres.execute("SET lock_timeout = '10s'");
            return postgres.lock(settings.slot());
        }
        return requireNonNull(binlog).lock(settings.serverId());
    }

    /** Writes the ledger to go on with. A table with a gap is read again and mended at capture's next start. It needs the lock. */
    public void execute(List<Reader> readers) throws SQLException {
        boolean startsOver = hasLostItsPlace();
        boolean hasSlot = slot != null && slot.exists() && !slot.lost();
        if (startsOver && postgres != null && slot != null && slot.lost()) {
            postgres.dropSlot(slot.name());
        }
        Ledger fresh = Ledger.fresh(slot == null ? settings.serverId() : slot.name(), GAP);
        try (CaptureSession session = new CaptureSession(services)) {
            CaptureLog log = session.log();
            log.read();
            Map<String, TrackedTable> tables = new TreeMap<>();
            log.tables().forEach(table -> tables.put(table.topic(), table));
            readers.stream()
                    .collect(groupingBy(reader -> reader.history.namedTopic()))
                    .forEach((topic, ofTable) -> {
                        boolean hasGap = ofTable.stream().anyMatch(Reader::hasGap);
                        if (startsOver) {
                            saved(ofTable, hasGap).ifPresent(table -> {
                                table.continueIn(hasGap ? "" : fresh.generation());
                                tables.put(table.topic(), table);
                            });
                        } else if (hasGap) {
                            tables.values().stream()
                                    .filter(table -> table.namedTopic().equals(topic))
                                    .forEach(table -> table.setAway(true));
                        }
                    });
            session.createTopics(
                    tables.values().stream().filter(table -> !table.isAway()).toList());
            log.write(tables.values());
            Map<String, TableReport> reports = new HashMap<>();
            tables.values().forEach(table -> reports.put(table.namedTopic(), Ledger.report(table, settings)));
            // So that these histories are in doubt from now on, and not only from capture's next look.
            readers.stream()
                    .filter(Reader::hasGap)
                    .map(reader -> reader.history.namedTopic())
                    .forEach(topic -> reports.put(
                            topic,
                            reports.getOrDefault(topic, TableReport.ofUnread(topic))
                                    .withSnapshotDue()));
            log.publish(reports);
            // A backup's note is behind the slot, and a checkpoint made from it would reach back less far than the
            // table does.
            log.forgetDelivered();
            // Last, so that a command which is killed before finds the same to do.
            if (startsOver) {
                log.write(hasSlot ? fresh.begin() : fresh);
            }
        }
    }

    /** Returns the table as capture knew it at the earliest point that one of its histories goes on from, unless the ledger's own entry will do. */
    private static Optional<TrackedTable> saved(List<Reader> readers, boolean hasGap) {
        return readers.stream()
                .filter(reader -> reader.isRebuilt || !hasGap)
                .flatMap(reader -> Stream.ofNullable(reader.point))
                .min(Comparator.comparing(SourcePoint::position))
                .map(point -> point.report().ledgerEntry())
                .map(entry -> Ledger.decodeTable(entry.getBytes(UTF_8)));
    }

    @Override
    public void close() throws SQLException {
        if (postgres != null) {
            postgres.close();
        }
        if (binlog != null) {
            binlog.close();
        }
    }
}
