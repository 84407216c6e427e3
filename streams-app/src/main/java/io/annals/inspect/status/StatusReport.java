package io.annals.inspect.status;

import static java.util.Objects.requireNonNull;

import io.annals.base.OutputFormat;
import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.config.HistoryConfig;
import io.annals.config.Match;
import io.annals.deployment.Control;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Presence;
import io.annals.deployment.ResumeCheck;
import io.annals.deployment.Services;
import io.annals.deployment.source.Doubts;
import io.annals.deployment.source.Following;
import io.annals.history.model.Outcome;
import io.annals.inspect.RecordJson;
import io.annals.schema.Times;
import io.annals.source.capture.CaptureSlot;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The {@code status} command's report. It asks Kafka and the databases, so it works while Annals is not running. */
public final class StatusReport {
    private record Line(
            String history, String state, @Nullable String problem, Control.Restore restore, Reading reading) {}

    private record Json(
            List<HistoryJson> histories,
            @Nullable SlotJson slot,
            List<String> problems,
            List<String> leftovers,
            List<NotKeptJson> notKept,
            List<DimensionStatus> dimensions) {}

    private record NotKeptJson(String topic, @Nullable String reason) {}

    private record SlotJson(boolean active, boolean exists, long heldBytes, boolean lost, String name) {}

    private record HistoryJson(
            String history,
            String state,
            long lagRecords,
            double lagSeconds,
            long unreadRecords,
            long unloadedRecords,
            @Nullable Instant latestChange,
            long deadLetters,
            Map<String, Long> outcomes,
            Control.@Nullable Restore restore,
            @Nullable CheckJson sourceCheck,
            @Nullable ExtractJson extract,
            @Nullable Instant beginsAt,
            DiskUse disk,
            @Nullable LakeStatus lake) {}

    private record ExtractJson(Instant at, long rows) {}

    private record CheckJson(Instant at, String result, long differingKeys, String detail) {}

    private final List<Line> lines = new ArrayList<>();
    private final List<String> doubts = new ArrayList<>();
    private final Map<String, DiskUse> disk = new LinkedHashMap<>();
    private final Map<String, Instant> beginnings = new LinkedHashMap<>();

    /** The histories that have left the config, and still have topics. */
    private final List<String> leftovers;

    private final Map<String, LakeStatus> lakes;
    private final List<Match> refused;
    private List<DimensionStatus> dimensions = List.of();
    private @Nullable String dimensionsProblem;
    private @Nullable CaptureSlot slot;
    private @Nullable String sourceProblem;

    public StatusReport(Services services, List<HistoryConfig> histories) {
        histories.forEach(history -> lines.add(line(services, history)));
        lines.forEach(line -> doubts.addAll(Doubts.forPerson(services, line.reading.following())));
        Map<String, String> known = services.control().histories();
        Map<String, Long> sizes = services.cluster().topics().sizes().orElse(null);
        boolean isDatabaseUp = lines.stream().allMatch(line -> line.reading.databaseProblem() == null);
        for (Line line : lines) {
            HistoryConfig history = line.reading.following().asStored();
            disk.put(
                    line.history,
                    DiskUse.of(isDatabaseUp ? services : services.apart(null, services.shutdown()), history, sizes));
            services.control()
                    .pruned(history.id(), known.getOrDefault(history.id().kafkaName(), ""))
                    .beginning()
                    .ifPresent(time -> beginnings.put(line.history, time));
        }
        services.config()
                .histories()
                .forEach(history -> known.remove(history.id().kafkaName()));
        leftovers = List.copyOf(known.keySet());
        lakes = LakeStatus.read(services.config(), services.cluster(), histories);
        refused = services.config().entries().refused();
        DataSource database = services.database();
        if (database != null && isDatabaseUp) {
            try (Connection connection = database.getConnection()) {
                dimensions = DimensionStatus.read(connection, services.config(), histories);
            } catch (SQLException failure) {
                dimensionsProblem = Problem.describe(failure);
            }
        }
        try {
            slot = CaptureSlot.isUsedBy(services.config()) ? CaptureSlot.read(services.config()) : null;
        } catch (SQLException failure) {
            sourceProblem = Problem.describe(failure);
        }
    }

    private static Line line(Services services, HistoryConfig history) {
        Control.Restore restore = services.control().restore(history.id());
        Reading reading = new Monitor(services, history).read();
        Control.PauseState pause = services.control().current(history.id());
        if (pause.heldAt(Instant.now()).isPresent()) {
            return new Line(history.name(), "amending", null, restore, reading);
        }
        if (pause.unfinished() != null) {
            return new Line(
                    history.name(),
                    "stopped",
                    history.name() + ": annals " + pause.unfinished().command()
                            + " was cut off half-way. annals run finishes it",
                    restore,
                    reading);
        }
        try {
            return new Line(history.name(), state(services, reading.following(), restore), null, restore, reading);
        } catch (Problem cause) {
            return new Line(history.name(), "stopped", cause.message(), restore, reading);
        }
    }

    /** Throws the problem that has stopped the history, or that would keep it from resuming. */
    private static String state(Services services, Following following, Control.Restore restore) {
        following.stop().ifPresent(problem -> {
            throw problem;
        });
        HistoryConfig history = following.asStored();
        HistoryNames names = services.names(history);
        ResumeCheck check = ResumeCheck.of(services.cluster(), names, ResumeCheck.Tolerance.of(history))
                .orElse(null);
        if (check == null) {
            return "no_topic";
        }
        check.verifyUnmoved(history);
        if (Presence.isRunning(services, history.id().kafkaName())) {
            return restore.left() > 0 ? "restoring" : "running";
        }
        check.stored().progress().forEach((partition, progress) -> {
            if (progress.halted()) {
                throw Problem.stop(history.name() + ": it stopped at offset " + progress.nextOffset() + " of partition "
                        + partition + ". annals run says why");
            }
        });
        return "not_running";
    }

    /** Whether no person has to act. A history that is merely not running is no problem. */
    public boolean isWell() {
        return problems().isEmpty() && (slot == null || !slot.lost());
    }

    private List<String> problems() {
        Set<String> problems = new LinkedHashSet<>();
        lines.stream().map(Line::problem).filter(Objects::nonNull).forEach(problems::add);
        problems.addAll(doubts);
        dimensions.stream()
                .filter(DimensionStatus::needsPerson)
                .flatMap(DimensionStatus::sentence)
                .forEach(problems::add);
        Optional.ofNullable(dimensionsProblem).ifPresent(why -> problems.add("postgres: " + why));
        refused.stream().filter(Match::clashes).map(Match::sentence).forEach(problems::add);
        for (Line line : lines) {
            Optional.ofNullable(line.reading.databaseProblem()).ifPresent(why -> problems.add("postgres: " + why));
        }
        lakes.values().stream()
                .flatMap(lake -> Stream.ofNullable(lake.problem()))
                .forEach(problems::add);
        Optional.ofNullable(sourceProblem).ifPresent(why -> problems.add("capture: " + why));
        return List.copyOf(problems);
    }

    public void print(OutputFormat format, PrintWriter out) {
        if (format == OutputFormat.JSON) {
            List<HistoryJson> histories = lines.stream().map(this::json).toList();
            out.println(RecordJson.text(new Json(
                    histories,
                    slot == null ? null : json(slot),
                    problems(),
                    leftovers,
                    refused.stream()
                            .map(match -> new NotKeptJson(match.topic(), match.refusal()))
                            .toList(),
                    dimensions)));
        } else {
            List<String> header = List.of("history", "state", "lag", "latest change", "dead letters", "so far");
            Terminal.printTable(
                    out, header, lines.stream().map(StatusReport::cells).toList());
            out.println();
            Terminal.printTable(
                    out,
                    DiskUse.HEADER,
                    disk.entrySet().stream()
                            .map(use -> use.getValue().cells(use.getKey()))
                            .toList());
            if (!lakes.isEmpty()) {
                out.println();
                Terminal.printTable(
                        out,
                        LakeStatus.HEADER,
                        lakes.entrySet().stream()
                                .map(lake -> lake.getValue().cells(lake.getKey()))
                                .toList());
            }
            if (!dimensions.isEmpty()) {
                out.println();
                Terminal.printTable(
                        out,
                        DimensionStatus.HEADER,
                        dimensions.stream().map(DimensionStatus::cells).toList());
            }
            List<String> notes = new ArrayList<>(problems());
            dimensions.stream()
                    .filter(each -> !each.needsPerson())
                    .flatMap(DimensionStatus::sentence)
                    .forEach(notes::add);
            beginnings.forEach(
                    (history, time) -> notes.add(history + ": it has been pruned, and begins at " + Times.iso(time)));
            refused.stream()
                    .filter(match -> !match.clashes())
                    .map(Match::sentence)
                    .forEach(notes::add);
            leftovers.forEach(name -> notes.add(name
                    + " has left the config, and its topics and state remain. To remove them: annals drop " + name));
            for (Line line : lines) {
                Following following = line.reading.following();
                following
                        .checked()
                        .ifPresent(result -> notes.add(line.history + ": source_check at "
                                + Times.iso(result.at().truncatedTo(ChronoUnit.SECONDS)) + ": "
                                + result.verdict().label() + (result.isWell() ? " (" + result.detail() + ")" : "")));
                following
                        .extract()
                        .ifPresent(last -> notes.add(String.format(
                                Locale.ROOT,
                                "%s: its last extract is of %s (rows: %,d)",
                                line.history,
                                Times.iso(last.at()),
                                last.digest().rows())));
                if (following.isSnapshotDue() || !following.mends().isEmpty()) {
                    notes.add(line.history + ": it may differ from its source until a snapshot or a mend is done");
                }
            }
            Optional.ofNullable(slot).ifPresent(found -> notes.add("capture: " + found.describe()));
            notes.forEach(note -> out.println(System.lineSeparator() + Terminal.plain(note)));
        }
        out.flush();
    }

    private static List<String> cells(Line line) {
        Reading reading = line.reading;
        Control.Restore restore = line.restore;
        String restored =
                restore.left() == 0 ? "" : " " + 100 * (restore.total() - restore.left()) / restore.total() + "%";
        Instant latest = reading.latestChange();
        return List.of(
                line.history,
                line.state.replace('_', ' ') + restored,
                Backlog.spell(reading.unread() + reading.unloaded(), reading.lagSeconds()),
                latest == null ? "" : Times.iso(latest.truncatedTo(ChronoUnit.SECONDS)),
                Long.toString(reading.counts().of(Outcome.DEAD_LETTER)),
                reading.counts().toString());
    }

    private static SlotJson json(CaptureSlot slot) {
        return new SlotJson(slot.active(), slot.exists(), slot.heldBytes(), slot.lost(), slot.name());
    }

    private HistoryJson json(Line line) {
        Reading reading = line.reading;
        Map<String, Long> outcomes = new TreeMap<>();
        for (Outcome outcome : Outcome.values()) {
            outcomes.put(
                    outcome.name().toLowerCase(Locale.ROOT), reading.counts().of(outcome));
        }
        return new HistoryJson(
                line.history,
                line.state,
                reading.unread() + reading.unloaded(),
                reading.lagSeconds(),
                reading.unread(),
                reading.unloaded(),
                reading.latestChange(),
                reading.counts().of(Outcome.DEAD_LETTER),
                outcomes,
                line.restore.left() == 0 ? null : line.restore,
                reading.following()
                        .checked()
                        .map(result ->
                                new CheckJson(result.at(), result.verdict().label(), result.keys(), result.detail()))
                        .orElse(null),
                reading.following()
                        .extract()
                        .map(last -> new ExtractJson(last.at(), last.digest().rows()))
                        .orElse(null),
                beginnings.get(line.history),
                requireNonNull(disk.get(line.history)),
                lakes.get(line.history));
    }
}
