package io.annals.setup.recover;

import static java.util.Objects.requireNonNull;

import io.annals.base.OutputFormat;
import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Presence;
import io.annals.deployment.Services;
import io.annals.deployment.source.Matches;
import io.annals.engine.amend.Amendments;
import io.annals.engine.amend.kinds.Reconcile;
import io.annals.inspect.RecordJson;
import io.annals.inspect.verify.Against;
import io.annals.inspect.verify.SourceInspection;
import io.annals.postgres.StoredHistory;
import io.annals.run.Amending;
import io.annals.source.capture.CaptureRecovery;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code recover} command: finds what Kafka has lost of each history, and has those histories go on from their tables. */
public final class Recover {
    /**
     * What is done for one history. It is printed as JSON under the names of its components.
     *
     * @param loss why it is made again from its table; null if it is not
     * @param gap why changes may be lost; null if none is
     */
    private record Step(
            String history,
            @Nullable String loss,
            long rows,
            @Nullable String gap,
            List<String> notes) {}

    private record Json(String command, boolean executed, List<Step> histories) {}

    private final Services services;
    private final List<HistoryConfig> chosen;
    private final @Nullable Against given;
    private final List<Step> steps = new ArrayList<>();
    private boolean executed;

    /** @param given the source to mend a gap from, where capture does not read it; null for that of source_check */
    public Recover(Services services, List<HistoryConfig> chosen, @Nullable Against given) {
        this.services = services;
        this.chosen = chosen;
        this.given = given;
    }

    /** Makes the plan, and then acts on it if asked to. */
    public Recover run(boolean execute) throws SQLException, IOException {
        Map<String, Damage> damages = new LinkedHashMap<>();
        boolean usesCapture = chosen.stream().anyMatch(Recover::isCaptured);
        try (Connection connection = services.requireDatabase("recover").getConnection()) {
            // Capture goes on for all of its tables at once.
            for (HistoryConfig history : services.config().histories()) {
                Optional<StoredHistory> table = chosen.contains(history) || (usesCapture && isCaptured(history))
                        ? StoredHistory.of(connection, history.table())
                        : Optional.empty();
                if (table.isPresent()) {
                    damages.put(history.name(), new Damage(services, history, table.get()));
                }
            }
        }
        if (chosen.stream().noneMatch(history -> damages.containsKey(history.name()))) {
            throw Problem.stop("there is no table of Annals' to recover from: the database has "
                    + (chosen.size() == 1 ? "no " + chosen.get(0).table() : "none of the histories' tables")
                    + ". Check postgres.url and schema. A history that has no table starts with annals run");
        }
        try (CaptureRecovery capture = usesCapture ? new CaptureRecovery(services) : null) {
            for (HistoryConfig history : chosen) {
                steps.add(plan(history, damages.get(history.name()), capture));
            }
            if (execute) {
                execute(damages, capture);
                executed = true;
            }
        }
        return this;
    }

    private static boolean isCaptured(HistoryConfig history) {
        return history.input().source().captured();
    }

    private static boolean hasLostCapture(HistoryConfig history, @Nullable CaptureRecovery capture) {
        return capture != null && isCaptured(history) && capture.hasLostItsPlace();
    }

    private Step plan(HistoryConfig history, @Nullable Damage damage, @Nullable CaptureRecovery capture)
            throws SQLException {
        if (damage == null) {
            return new Step(
                    history.name(),
                    null,
                    0,
                    null,
                    List.of("There is no table " + history.table() + " of Annals'. annals run makes it."));
        } else if (damage.loss().isEmpty() && !hasLostCapture(history, capture)) {
            return new Step(
                    history.name(), null, 0, null, List.of("Kafka has all of it, so there is nothing to recover."));
        }
        List<String> notes = new ArrayList<>();
        long rows = 0;
        if (damage.loss().isPresent()) {
            Rebuild rebuild = new Rebuild(services, damage);
            rows = rebuild.check();
            notes.add("Its topic and state are made again from the " + Terminal.count(rows, "row") + " of "
                    + history.table() + ", because " + damage.loss().get() + ". The rows and their ids stay.");
            if (!rebuild.topicsWithRecords().isEmpty()) {
                notes.add("These topics are deleted first, so their other readers must start over: "
                        + String.join(", ", rebuild.topicsWithRecords()) + ".");
            }
            LakeReload.run(services.config(), damage, false).ifPresent(notes::add);
            if (history.byValidTime()) {
                notes.add(
                        "Changes that made no version are not in the table. A late change that belongs just before one will last until the next version instead. annals replay brings back those that "
                                + damage.history().input().topic() + " has.");
            }
        } else {
            notes.add("Kafka has its topic and state, but capture has lost its place in the source's log.");
        }
        String gap = damage.gap(capture).orElse(null);
        notes.add(
                gap == null
                        ? "No change is lost: each one that the table lacks is still to be had."
                        : "A gap is recorded, because " + gap + ". " + mending(history));
        return new Step(history.name(), damage.loss().orElse(null), rows, gap, notes);
    }

    private String mending(HistoryConfig history) {
        if (history.input().isExtracted()) {
            return "The next extract mends the current rows.";
        }
        return isCaptured(history)
                ? "annals run then reads the source's table again, and mends the current rows."
                : source(history).isPresent()
                        ? "The current rows are mended from the source."
                        : "A key that changed meanwhile is wrong until it changes again. To mend those: annals reconcile "
                                + history.name() + " --source JDBC_URL --execute";
    }

    private Optional<Against> source(HistoryConfig history) {
        return Optional.ofNullable(given)
                .or(() -> Against.configured(services.config(), history, Against.USUAL_PATIENCE, false));
    }

    private void execute(Map<String, Damage> damages, @Nullable CaptureRecovery capture)
            throws SQLException, IOException {
        List<Step> rebuilt = steps.stream().filter(step -> step.loss != null).toList();
        for (Step step : rebuilt) {
            if (Presence.isRunning(
                    services, services.config().history(step.history).id().kafkaName())) {
                throw running(step.history);
            }
        }
        List.of(true, false).forEach(byCapture -> new Matches(services, byCapture).store());
        steps.forEach(
                step -> step.notes.forEach(note -> services.messages().say("plan: " + step.history + ": " + note)));
        // Known before capture's ledger and topics are written, which would make a loss look like none.
        Map<String, Boolean> keepsFields = new HashMap<>();
        damages.forEach((name, damage) -> keepsFields.put(name, keepsFields(damage, capture)));
        if (capture != null
                && (capture.hasLostItsPlace()
                        || rebuilt.stream()
                                .anyMatch(step -> step.gap != null
                                        && isCaptured(services.config().history(step.history))))) {
            continueCapture(damages, capture, rebuilt);
        }
        for (Step step : rebuilt) {
            Damage damage = requireNonNull(damages.get(step.history));
            Services own = services.about(step.history);
            LakeReload.run(services.config(), damage, true).ifPresent(own.messages()::say);
            new Rebuild(own, damage).execute(step.gap, requireNonNull(keepsFields.get(step.history)));
            if (step.gap != null && !damage.history().input().hasOwnTopic()) {
                mend(own, damage.history());
            }
        }
    }

    private static Problem running(String subject) {
        return Problem.stop(
                subject
                        + " is running, so nothing was changed. Stop annals run first. A killed copy counts as running for a minute");
    }

    private static boolean keepsFields(Damage damage, @Nullable CaptureRecovery capture) {
        return capture == null
                || !isCaptured(damage.history())
                || damage.topicContinuesTable()
                || damage.sameInput().isPresent()
                || (damage.sourcePoint() != null && !capture.continuesTopics());
    }

    private void continueCapture(Map<String, Damage> damages, CaptureRecovery capture, List<Step> rebuilt)
            throws SQLException {
        if (!capture.lock()) {
            throw running("capture");
        }
        List<Damage> concerned = damages.values().stream()
                .filter(damage -> isCaptured(damage.history()))
                .filter(damage -> capture.hasLostItsPlace()
                        || rebuilt.stream()
                                .anyMatch(step ->
                                        step.history.equals(damage.history().name())))
                .toList();
        capture.execute(concerned.stream()
                .map(damage -> new CaptureRecovery.Reader(
                        damage.history(),
                        damage.sourcePoint(),
                        damage.loss().isPresent(),
                        damage.gap(capture).isPresent()))
                .toList());
        services.control()
                .send(concerned.stream()
                        .filter(damage -> damage.loss().isEmpty())
                        .flatMap(damage -> Rebuild.mendedRecord(services, damage, damage.topicId()).stream())
                        .toList());
    }

    private void mend(Services own, HistoryConfig history) throws IOException, SQLException {
        Against source = source(history).orElse(null);
        if (source != null) {
            try {
                new Amendments(own, history, true)
                        .reconcile(new SourceInspection(source), Reconcile.Limit.UNASKED.fraction());
            } catch (Problem refusal) {
                throw Problem.stop(history.name()
                        + " is recovered, with a gap, but its current rows are not mended. Mend them with annals reconcile. "
                        + refusal.message());
            }
            Amending.load(own, history, own.requireDatabase("recover"));
        }
    }

    public void print(OutputFormat format, PrintWriter out) {
        if (format == OutputFormat.JSON) {
            out.println(RecordJson.text(new Json("recover", executed, steps)));
            return;
        }
        for (Step step : steps) {
            out.println(Terminal.plain(step.history + ": recover" + (executed ? " is done" : ", the plan")));
            step.notes.forEach(note -> out.println("  " + Terminal.plain(note)));
        }
        out.println(executed ? "Go on with annals run." : "Nothing has been changed. To act, add --execute.");
    }
}
