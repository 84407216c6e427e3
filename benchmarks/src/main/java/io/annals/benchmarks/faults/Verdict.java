package io.annals.benchmarks.faults;

import io.annals.benchmarks.Figures;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** Holds a deployment's histories against the audit table, and keeps the counts. Any that is wrong fails the run. */
final class Verdict {
    private final Rig rig;
    private final Instant began;
    private final Map<String, Long> wrong = new LinkedHashMap<>();
    private final Map<String, Long> told = new LinkedHashMap<>();

    /** @param began when the first snapshots were in the tables */
    Verdict(Rig rig, Instant began) {
        this.rig = rig;
        this.began = began;
        Checker.WRONG.forEach(kind -> wrong.put(kind, 0L));
        Stream.of("exact", "covered_by_incident", "covered_by_stop", Checker.REPEATED)
                .forEach(kind -> told.put(kind, 0L));
    }

    /** For histories that have stopped in the last of these rounds. They may lack only changes from that round. */
    void compareAtStop(List<Round> rounds) throws Exception {
        for (Model model : rig.models()) {
            if (model != Model.EXTRACT) {
                // Another fault may have either database down.
                Wait.until("the comparison at a stop", () -> {
                    Checker.Result result = compare(
                            model,
                            model.history(),
                            tableRows(model),
                            rounds,
                            rounds.get(rounds.size() - 1).from());
                    told.merge("covered_by_stop", result.counts().getOrDefault("covered_by_stop", 0L), Long::sum);
                    return true;
                });
            }
        }
    }

    /** For tables that have caught up. With {@code counts} unset, it only looks for what is wrong. */
    void compareTables(List<Round> rounds, boolean counts) throws Exception {
        for (Model model : rig.models()) {
            String rows = tableRows(model);
            Checker.Result result = compare(model, model.history(), rows, rounds, null);
            if (counts) {
                tell(result);
                compareTopic(model);
            }
        }
    }

    /** Extracts go on while the source rests, and each changes its row 0. So a count holds only if the next look gives it too. */
    private void compareTopic(Model model) throws Exception {
        Deque<List<Long>> looks = new ArrayDeque<>();
        Wait.until("the topic of " + model.history() + " to hold still", () -> {
            long rows =
                    Long.parseLong(Sql.text(rig.history::connect, "SELECT count(*) FROM history." + model.history()));
            List<Long> look = List.of(rows, rig.topics().versionsOffBy(model, rows));
            boolean isSame = look.equals(looks.peek());
            looks.push(look);
            Wait.pause(Duration.ofMillis(isSame ? 0 : 1500));
            return isSame;
        });
        long off = looks.element().get(1);
        add("topic_versions_off_by", off);
        if (off > 0) {
            Progress.say("WRONG: the topic of " + model.history() + " is off by " + off);
        }
    }

    void compareLake(Lake lake, List<Round> rounds) throws Exception {
        for (Model model : rig.models()) {
            String columns = model.columns(rig.accounts.balance());
            long rows = tableRows(model).lines().count();
            Wait.until(
                    "the lake to have " + model.history(),
                    () -> lake.rows(model.history(), "id").lines().count() >= rows);
            tell(compare(model, model.history() + " in the lake", lake.rows(model.history(), columns), rounds, null));
        }
    }

    private void tell(Checker.Result result) {
        told.replaceAll((kind, count) -> count + result.counts().getOrDefault(kind, 0L));
    }

    private String tableRows(Model model) throws SQLException, IOException {
        try (Connection history = rig.history.connect()) {
            StringWriter rows = new StringWriter();
            history.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyOut(
                            "COPY (SELECT " + model.columns(rig.accounts.balance()) + " FROM history." + model.history()
                                    + ") TO STDOUT",
                            rows);
            return rows.toString();
        }
    }

    private Checker.Result compare(
            Model model, String name, String actual, List<Round> rounds, @Nullable Instant stopped)
            throws SQLException, IOException {
        Allowance allowance = new Allowance(
                        rig.operator.erased(model), rig.operator.pruned(model), began, List.of(), List.of(), stopped)
                .with(
                        incidents().stream()
                                .filter(incident -> incident.history().equals(model.history()))
                                .toList(),
                        rounds);
        String audit = rig.source.audit() + rig.operator.older(model);
        Checker.Result result;
        try (Connection history = rig.history.connect()) {
            result = Checker.compare(history, model, audit, actual, allowance);
        }
        Progress.say(name + ": " + result.counts());
        result.examples().forEach(example -> Progress.say("WRONG in " + name + ": " + example));
        Checker.WRONG.forEach(kind -> add(kind, result.counts().getOrDefault(kind, 0L)));
        add("unexplained_repeats", rig.mayRepeat() ? 0 : result.counts().getOrDefault(Checker.REPEATED, 0L));
        if (!result.examples().isEmpty()) {
            Files.writeString(rig.folder.resolve(name + ".audit"), audit);
            Files.writeString(rig.folder.resolve(name + ".actual"), actual);
        }
        return result;
    }

    private List<Incident> incidents() throws SQLException {
        return rig.keepsStatus() ? Incident.read(rig.history::connect) : List.of();
    }

    void checkIncidents(List<Round> rounds) throws SQLException {
        add("unexplained_incidents", 0);
        for (Incident incident : incidents()) {
            told.merge("incidents." + incident.kind(), 1L, Long::sum);
            if (!incident.isExplainedBy(rounds)) {
                Progress.say("WRONG: no fault explains " + incident);
                add("unexplained_incidents", 1);
            }
        }
    }

    synchronized void add(String kind, long count) {
        wrong.merge(kind, count, Long::sum);
    }

    synchronized boolean isSound() {
        return wrong.values().stream().allMatch(count -> count == 0);
    }

    synchronized void describe(Figures figures) {
        told.forEach(figures::count);
        wrong.forEach(figures::count);
    }
}
