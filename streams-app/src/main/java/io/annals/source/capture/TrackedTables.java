package io.annals.source.capture;

import static java.util.stream.Collectors.toSet;

import io.annals.base.HistoryId;
import io.annals.base.Outage;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.source.Matches;
import io.annals.deployment.source.TableReport;
import io.annals.kafka.Topics;
import io.annals.source.catalog.Look;
import io.annals.source.catalog.Migrations;
import io.annals.source.catalog.Repairs;
import io.annals.source.catalog.SeenTable;
import io.annals.source.catalog.Selection;
import io.annals.source.catalog.SentColumns;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TableVersion;
import io.annals.source.catalog.TrackedTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables that capture reads or has read, kept in step with the config, the source's catalog and the ledger. For one thread at a time. */
final class TrackedTables {
    private final Services services;
    private final CaptureSettings settings;
    private final CaptureSession session;
    private final CaptureLog log;
    private final TableChoice choice;
    private final PatternTables patterns;
    private final Matches matches;
    private final List<TrackedTable> all;
    private final Map<String, Boolean> newHistories = new HashMap<>();
    private Map<String, TableReport> missing = Map.of();

    /** The ledger must have been read. */
    TrackedTables(Services services, CaptureSession session) {
        this.services = services;
        this.session = session;
        settings = new CaptureSettings(services.config());
        log = session.log();
        choice = new TableChoice(services.config(), services.messages());
        patterns = new PatternTables(services.config());
        matches = new Matches(services, true);
        all = new ArrayList<>(log.tables());
        // A table whose change topic has been deleted needs a new snapshot, as one that has been out of the config
        // does.
        Set<String> topics = services.cluster().topics().names();
        all.stream()
                .filter(table -> !settings.hasTransforms() && !topics.contains(table.topic()))
                .forEach(table -> table.setAway(true));
    }

    /** Looks for the tables that the patterns match. */
    interface PatternLook {
        void with(PatternTables patterns) throws SQLException;
    }

    /** Gives new tables their histories, and names each that cannot have one. */
    void meetPatterns(PatternLook look) throws SQLException {
        look.with(patterns);
        matches.store();
    }

    /** At the first start, waits for a pattern to match a table, unless someone is waiting for the end. */
    void awaitMatch(PatternLook look, boolean inHurry) throws SQLException {
        Outage nothing = new Outage("a table", services.messages());
        for (meetPatterns(look); services.config().histories().isEmpty() && !inHurry; meetPatterns(look)) {
            nothing.pause(
                    "none that can be kept matches "
                            + services.config().entries().describePatterns(),
                    services.shutdown());
            services.shutdown().throwIfRequested();
        }
        nothing.over();
    }

    TableChoice choice() {
        return choice;
    }

    /** Those that are captured now. */
    List<TrackedTable> present() {
        return all.stream().filter(table -> !table.isAway()).toList();
    }

    Optional<TrackedTable> find(String namedTopic) {
        return all.stream()
                .filter(table -> table.namedTopic().equals(namedTopic))
                .findAny();
    }

    /**
     * Notes which tables the config still wants, and under which topics.
     *
     * @param inSource the topics of all of the source's tables
     * @param isRenamedTo whether the chosen table is this one under a new name
     */
    void meetConfig(
            Map<String, SourceTable> chosen, Set<String> inSource, BiPredicate<TrackedTable, SourceTable> isRenamedTo) {
        for (TrackedTable table : all) {
            String topic = choice.otherTopicOf(table.readers(), table.namedTopic())
                    .filter(other -> chosen.containsKey(other) && isRenamedTo.test(table, chosen.get(other)))
                    .orElse(table.namedTopic());
            // A table that had this name before is not wanted any more.
            find(topic)
                    .filter(other -> !other.equals(table))
                    .ifPresent(other -> other.readBy("former " + other.topic(), Set.of()));
            Set<String> readers =
                    choice.readers(topic).stream().map(HistoryConfig::name).collect(toSet());
            table.readBy(topic, readers.isEmpty() ? table.readers() : readers);
        }
        all.stream()
                .filter(table -> !chosen.containsKey(table.namedTopic())
                        && (inSource.contains(table.namedTopic())
                                || choice.readers(table.namedTopic()).isEmpty()))
                .forEach(table -> table.setAway(true));
    }

    /** Brings the table that a config names by this topic up to date, and begins to track it if it is new. */
    TrackedTable follow(String namedTopic, SeenTable now, Look look) throws SQLException {
        TrackedTable known = find(namedTopic).orElse(null);
        TrackedTable table = known != null ? known : add(namedTopic, now);
        Ledger ledger = log.ledger();
        boolean restarted = table.enter(ledger.generation());
        boolean unrecorded = known == null && !ledger.hasSnapshot(now.table());
        String gap = null;
        if (restarted || (unrecorded && !ledger.gap().isEmpty() && hasChanges(table))) {
            gap = ledger.gap().isEmpty() ? null : ledger.gap();
        } else if (table.isAway() || (unrecorded && ledger.begun() && hasChanges(table))) {
            gap = now.table() + " has not been captured for a while";
        }
        if (gap == null && (unrecorded || restarted) && settings.takesSnapshots()) {
            table.requestSnapshot(new TrackedTable.Snapshot(true, null));
        }
        table.setAway(false);
        Set<String> named = choice.readers(namedTopic).stream()
                .flatMap(history -> history.namedColumns().stream())
                .collect(toSet());
        Migrations.follow(repairs(table, look), now, named, field -> sent(table).isSent(field), gap);
        for (HistoryConfig history : sent(table).readers()) {
            history.input()
                    .source()
                    .unknownOmissions(now.names())
                    .forEach(warning -> services.messages().warn(history.name() + ": " + warning));
        }
        now.unlogged()
                .forEach(name -> services.messages()
                        .warn("the source does not log the column " + name + " of " + now.table()
                                + ", so it is left out of the history. " + SeenTable.WHY_UNLOGGED));
        return table;
    }

    private TrackedTable add(String namedTopic, SeenTable now) {
        String topic = Stream.concat(
                        Stream.of(namedTopic),
                        Stream.iterate(2, number -> number + 1).map(number -> namedTopic + "_" + number))
                .filter(name -> all.stream().noneMatch(other -> other.topic().equals(name)))
                .findFirst()
                .orElseThrow();
        TrackedTable table = new TrackedTable(topic, namedTopic, now.table(), now);
        table.readBy(
                namedTopic,
                choice.readers(namedTopic).stream().map(HistoryConfig::name).collect(toSet()));
        all.add(table);
        return table;
    }

    private boolean hasChanges(TrackedTable table) {
        Topics topics = services.cluster().topics();
        return settings.hasTransforms()
                || !choice.readers(table.namedTopic()).stream().allMatch(this::isNew)
                || topics.find(table.topic()).stream()
                        .flatMap(topic -> topics.ends(topic).values().stream())
                        .anyMatch(end -> end > 0);
    }

    Repairs repairs(TrackedTable table, Look look) {
        return new Repairs(table, look, settings.maxMendBytes(), (kind, detail) -> {
            services.messages().say((kind == Incident.Kind.GAP ? "changes may be lost: " : "") + detail);
            Incident incident = Incident.now(kind.label() + "-" + table.nextIncidentId(), kind, detail);
            concerned(table).forEach(history -> log.record(history, incident));
        });
    }

    /** With transforms, any topic may be any table's. */
    private List<HistoryConfig> concerned(TrackedTable table) {
        return settings.hasTransforms() ? services.config().histories() : choice.readers(table.namedTopic());
    }

    /** For a stream that flows. A table's gap goes on while it is in trouble, or has yet to be read again. */
    void endGaps(Instant end) {
        Set<HistoryId> whole = new HashSet<>();
        Set<HistoryId> waiting = new HashSet<>();
        present()
                .forEach(table -> (table.snapshot() == null && table.trouble() == null ? whole : waiting)
                        .addAll(concerned(table).stream().map(HistoryConfig::id).toList()));
        whole.removeAll(waiting);
        log.endGaps(whole, end);
    }

    SentColumns sent(TrackedTable table) {
        return new SentColumns(table, choice.readers(table.namedTopic()), this::isNew);
    }

    /** Whether the history had stored no row when this attempt first asked. */
    boolean isNew(HistoryConfig history) {
        return newHistories.computeIfAbsent(
                history.name(),
                name -> StoredProgress.read(services.cluster(), services.names(history))
                        .keyColumns()
                        .isEmpty());
    }

    /** Says why a table that the config still names is not there under that name, if it is not. */
    @Nullable
    String absence(TrackedTable table, boolean exists) {
        String topic = settings.topic(table.table());
        if (!exists) {
            return "the source has no table " + table.table()
                    + " any more. The history goes on if it comes back. If it has gone for good, take the history out of the config, or add it to the pattern's exclude";
        }
        return topic.equals(table.namedTopic())
                ? null
                : "its table has been renamed to " + table.table()
                        + (choice.readers(table.namedTopic()).stream()
                                        .anyMatch(services.config().entries()::isMatched)
                                ? ". Nothing is lost: to go on, give the history an entry of its own, with its name and topic: "
                                : ". Nothing is lost: to go on, set topic: ")
                        + topic;
    }

    /** Notes the topics that the config names, and that no table has ever had. */
    void meetMissing(List<SourceTable> inSource, Instant now) {
        Map<String, TableReport> reports = new HashMap<>();
        choice.missing(present().stream().map(TrackedTable::namedTopic).collect(toSet()), inSource)
                .forEach((topic, mistake) ->
                        reports.put(topic, missing.getOrDefault(topic, TableReport.ofMissing(topic, mistake, now))));
        missing = reports;
    }

    /** Stores what has changed, and tells the histories. Nothing that depends on it may be sent before. */
    void store() {
        session.createTopics(present());
        log.write(all);
        log.write(log.ledger().withSnapshots(List.of()));
        Map<String, TableReport> reports = new HashMap<>(missing);
        all.forEach(table -> reports.putIfAbsent(table.namedTopic(), Ledger.report(table, settings)));
        log.publish(reports);
        for (TrackedTable table : present()) {
            // No history could stop in its place.
            if (table.trouble() != null && choice.readers(table.namedTopic()).isEmpty()) {
                throw Problem.stop(table.trouble().message());
            }
        }
    }

    /** What the stream must read. It leaves no column out by name, since names change, unless transforms keep capture from doing that itself. */
    Selection toStream() {
        return new Selection(
                present().stream()
                        .flatMap(table -> table.versions().stream())
                        .map(TableVersion::table)
                        .collect(toSet()),
                settings.hasTransforms() ? unread(present()) : List.of());
    }

    List<String> unread(List<TrackedTable> tables) {
        return tables.stream().flatMap(table -> sent(table).unread()).toList();
    }
}
