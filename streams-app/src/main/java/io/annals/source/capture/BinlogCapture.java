package io.annals.source.capture;

import static java.util.Objects.requireNonNull;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.source.catalog.TrackedTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One attempt at capturing from MySQL or MariaDB.
 *
 * <p>It first stores a position in the binary log, then takes the snapshots, then streams from that position. So a
 * snapshot needs no lock on the source, and one that is cut off loses no delete.
 */
final class BinlogCapture {
    private static final String SCHEMA_HISTORY = "schema.history.internal";

    private final Capture capture;
    private final CaptureSession session;
    private final BinlogSource source;
    private final Messages messages;
    private final String serverId;

    BinlogCapture(Capture capture, CaptureSession session, BinlogSource source) {
        this.capture = capture;
        this.session = session;
        this.source = source;
        messages = capture.messages();
        serverId = new CaptureSettings(capture.config()).serverId();
    }

    void run() throws SQLException, IOException {
        source.checkServer();
        if (!source.lock(serverId)) {
            throw Problem.stop("another process is capturing as the server " + serverId
                    + ". Only one copy of annals run may have the capture block");
        }
        CaptureLog log = session.log();
        Ledger ledger = log.read().orElse(null);
        if (ledger == null || !ledger.source().equals(serverId)) {
            String gap = ledger == null
                    ? ""
                    : ledger.begun()
                            ? "capture started again as the server " + serverId + ", in place of " + ledger.source()
                            : ledger.gap();
            if (ledger != null && ledger.begun()) {
                messages.warn("starting again as a new server, with new snapshots");
            }
            ledger = Ledger.fresh(serverId, gap);
        }
        String server = source.serverId();
        if (ledger.begun() && !ledger.server().isEmpty() && !ledger.server().equals(server)) {
            ledger = afterFailover(ledger, server);
        }
        log.write(ledger.on(server));
        TrackedTables tables = new TrackedTables(capture.services(), session);
        CaptureLoop loop = new CaptureLoop(
                capture, session, tables, new BinlogWatch(capture, source, tables, log.ledger()), defaults());
        Map<String, String> streamed = schemaHistory();
        streamed.put("include.schema.changes", "true");
        while (!log.ledger().begun() && !capture.shutdown().isRequested()) {
            loop.storePosition(streamed);
            if (log.offset().isPresent()) {
                log.write(log.ledger().begin());
            }
        }
        loop.run(
                streamed,
                Map.of(SCHEMA_HISTORY, "io.debezium.relational.history.MemorySchemaHistory"),
                "as the server " + serverId,
                () -> true);
    }

    /**
     * Only GTIDs mean the same on two servers. Debezium would also skip as many events and rows as it has read of its last
     * transaction, but a replica logs that in other events, so the skipping would take rows that were never sent.
     */
    private Ledger afterFailover(Ledger ledger, String server) throws SQLException {
        CaptureLog log = session.log();
        String change = "the source is now the server " + server + ", in place of " + ledger.server();
        // The offset keeps the GTIDs of a server that has had them once.
        if (!source.hasGtids()
                || log.offset()
                        .filter(offset -> offset.get("gtids") instanceof String gtids && !gtids.isBlank())
                        .isEmpty()) {
            return Ledger.fresh(serverId, change + ", and has no GTIDs to find the place in its log by");
        }
        messages.say(change + ", so its last transaction is read again");
        log.removeFromOffset(Set.of("event", "row"));
        List<TrackedTable> tables = log.tables();
        tables.forEach(TrackedTable::forgetPositions);
        log.write(tables);
        return ledger;
    }

    private Map<String, String> defaults() {
        return Map.of(
                "database.server.id", serverId,
                "include.schema.changes", "false",
                "snapshot.locking.mode", "none",
                // Debezium's defaults wrap large unsigned numbers, and move early years into this century.
                "bigint.unsigned.handling.mode", "precise",
                "enable.time.adjuster", "false",
                "heartbeat.interval.ms", capture.isInHurry() ? "300" : "5000",
                // An idle server sends a heartbeat only this often.
                "connect.keep.alive.interval.ms", capture.isInHurry() ? "2000" : "60000");
    }

    private Map<String, String> schemaHistory() {
        Map<String, String> settings = new HashMap<>();
        Map<String, String> connection = session.connection();
        connection.forEach((key, value) -> {
            settings.put(SCHEMA_HISTORY + ".producer." + key, value);
            settings.put(SCHEMA_HISTORY + ".consumer." + key, value);
        });
        settings.put(SCHEMA_HISTORY + ".kafka.bootstrap.servers", requireNonNull(connection.get("bootstrap.servers")));
        String topic = session.createSchemaHistoryTopic();
        settings.put(SCHEMA_HISTORY + ".kafka.topic", topic);
        settings.put(SCHEMA_HISTORY + ".consumer.group.id", topic);
        settings.put(SCHEMA_HISTORY + ".producer.acks", "all");
        return settings;
    }

    /** Debezium cannot read past this point of the log, for any table. */
    static Problem lostColumns(String cause) {
        return Problem.stop(
                "Debezium has lost track of a table's columns, as it does when one statement swaps their names, or when DDL is not logged."
                        + " To accept a gap and read the tables again, set a new database.server.id under capture."
                        + " Columns are then matched by their names, so first have omit_cols name the private ones as they are called today. The cause: "
                        + cause);
    }
}
