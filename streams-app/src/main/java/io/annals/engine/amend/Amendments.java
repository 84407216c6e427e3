package io.annals.engine.amend;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Failure;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.deployment.source.Following;
import io.annals.engine.amend.kinds.AmendmentKind;
import io.annals.engine.amend.kinds.Backfill;
import io.annals.engine.amend.kinds.DbtTable;
import io.annals.engine.amend.kinds.Erase;
import io.annals.engine.amend.kinds.KeptVersions;
import io.annals.engine.amend.kinds.OtherHistory;
import io.annals.engine.amend.kinds.Prune;
import io.annals.engine.amend.kinds.Reconcile;
import io.annals.engine.amend.kinds.Rename;
import io.annals.engine.amend.kinds.Replay;
import io.annals.engine.amend.kinds.Restore;
import io.annals.engine.amend.kinds.SourceComparison;
import io.annals.engine.amend.publish.Pause;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.Range;
import io.annals.engine.amend.read.Workspace;
import io.annals.input.debezium.Formats;
import io.annals.kafka.Refusals;
import io.annals.postgres.Catalog;
import io.annals.postgres.TableFill;
import io.annals.postgres.TableText;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The amendments of one history. Each method returns its plan, and also acts on it if {@code execute} is set. */
public final class Amendments {
    private interface Steps {
        Report take(Amendment amendment) throws IOException, SQLException;
    }

    private final Services services;
    private final HistoryNames names;
    private final HistoryConfig history;
    private final boolean execute;

    private @Nullable Amendment latest;

    public Amendments(Services services, HistoryConfig history, boolean execute) {
        this.services = services;
        this.history = history;
        this.execute = execute;
        names = new HistoryNames(services.config().name(), history);
    }

    /** Replays into the history itself, or into a new table if one is named. */
    public Report replay(Range range, @Nullable HistoryConfig fromHistory, @Nullable String into)
            throws IOException, SQLException {
        if (fromHistory != null) {
            requireLogOrder(history, "--from-history");
            requireLogOrder(fromHistory, "--from-history");
        }
        BiFunction<Workspace, Formats, AmendmentKind> replay = (workspace, formats) -> new Replay(
                workspace,
                formats,
                range,
                fromHistory == null ? KeptVersions.OWN : new OtherHistory(workspace, fromHistory));
        if (into == null) {
            return run("replay", replay, this::planAndExecute);
        }
        DataSource database = services.requireDatabase("--into");
        TableName table;
        try (TableText text = new TableText(database)) {
            table = text.parse(into, history.table().schema());
            if (Catalog.exists(text.connection(), table) || table.equals(history.table())) {
                throw Problem.usage("--into " + table + " is taken. Drop it, or name another table");
            }
        }
        return run("replay", UnaryOperator.identity(), replay, false, amendment -> copy(amendment, database, table));
    }

    /** Publishes a table's rows as they are, for a history whose topics are empty. */
    public Report restore(Restore.Source table) throws IOException, SQLException {
        return run(
                "recover",
                Following::keepingNames,
                (workspace, formats) -> new Restore(workspace, table),
                true,
                Amendment::execute);
    }

    /** Applies a record at which the history has stopped because the record concerns more than one partition. */
    public Report carryOn() throws IOException, SQLException {
        return applyUnread("run");
    }

    /** Applies all that the history has not read. A change that has its version already makes that same version. */
    public Report applyUnread(String command) throws IOException, SQLException {
        return run(
                command,
                (workspace, formats) -> new Replay(workspace, formats, Range.UNREAD, KeptVersions.OWN),
                Amendment::execute);
    }

    /** Gives the history's columns the names that the source has for them today. */
    public Report rename() throws IOException, SQLException {
        return run("run", (workspace, formats) -> new Rename(workspace), Amendment::execute);
    }

    public Report backfill(List<String> sources) throws IOException, SQLException {
        if (history.rules().bitemporal()) {
            throw Problem.usage(history.name()
                    + " is bitemporal, and a backfill would change what it says was known. Send the older changes to "
                    + history.input().topic() + ", and they are recorded as late ones" + history.place("bitemporal"));
        }
        return run("backfill", (workspace, formats) -> new Backfill(workspace, formats, sources), this::planAndExecute);
    }

    public Report adopt() throws IOException, SQLException {
        requireLogOrder(history, "adopt");
        TableName table = history.table();
        try (Connection connection = services.requireDatabase("adopt").getConnection()) {
            if (Catalog.isHistory(connection, table)) {
                Report nothing = new Report(history.name(), "adopt");
                nothing.note(table + " is already Annals' own, so there is nothing to adopt.");
                nothing.executed();
                return nothing;
            }
        }
        return run(
                "adopt",
                (workspace, formats) -> new Replay(workspace, formats, Range.ALL, new DbtTable(workspace)),
                this::planAndExecute);
    }

    public Report erase(List<String> keys) throws IOException, SQLException {
        return run("erase", (workspace, formats) -> new Erase(workspace, formats, keys), this::planAndExecute);
    }

    /** Removes the versions that ended before the time. If there are none, an unasked pruning pauses nothing and returns its plan. */
    public Report prune(Instant before, boolean isAsked) throws IOException, SQLException {
        return run("prune", (workspace, formats) -> new Prune(workspace, before), amendment -> {
            Report plan = isAsked ? plan(amendment) : amendment.plan().pass().report();
            long sideRows = ((Prune) amendment.kind()).pruneSideTables(plan, false);
            return execute && (isAsked || sideRows > 0 || plan.changesKeys()) ? amendment.execute() : plan;
        });
    }

    /** Closes at most that fraction of the live keys. */
    public Report reconcile(SourceComparison source, double maxFraction) throws IOException, SQLException {
        if (history.input().isExtracted()) {
            throw Problem.usage(history.name()
                    + " needs no reconcile, since each extract is compared with it whole. Take one with annals load");
        }
        services.requireDatabase("reconcile");
        return run(
                "reconcile",
                (workspace, formats) -> new Reconcile(workspace, source, new Reconcile.Limit(maxFraction, 0), true),
                this::planAndExecute);
    }

    /** Reconciles for {@code run}, which has found a difference by itself. */
    public Report mend(SourceComparison source, Reconcile.Limit limit) throws IOException, SQLException {
        return run("reconcile", (workspace, formats) -> new Reconcile(workspace, source, limit, false), amendment -> {
            // What the limit refuses must not pause the history first.
            amendment.plan().pass();
            return amendment.execute();
        });
    }

    /** Explains a failure of an amendment or of what follows it, and says whether the history is amended all the same. */
    public Problem explain(Throwable failure) {
        Amendment.Stage stage = latest == null ? Amendment.Stage.BEFORE : latest.stage();
        if (stage == Amendment.Stage.BEFORE) {
            return Failure.of(failure) == Failure.FENCED
                    ? Problem.stop(history.name() + ": nothing was changed, because another process ended the pause ("
                            + Problem.describe(failure) + "). Run the command again")
                    : Refusals.explain(history.name() + " was not amended", failure);
        }
        return Problem.stop(history.name()
                + (stage != Amendment.Stage.IN_DOUBT
                        ? " is amended, but what follows that has failed: "
                        : " may or may not be amended, since Kafka did not confirm the commit: ")
                + Problem.describe(failure).replaceFirst("\\.$", "")
                + (stage == Amendment.Stage.DONE
                        ? ". annals run brings the table up to date"
                        : stage == Amendment.Stage.PUBLISHING
                                ? ". annals run finishes the publishing, and so does this command"
                                : ". Run the command again to finish"));
    }

    private static void requireLogOrder(HistoryConfig history, String command) {
        if (history.byValidTime()) {
            throw Problem.usage(history.name() + ": " + command
                    + " is for histories in log order. Use it with order_by: log, then set order_by: valid_time and replay"
                    + history.place("order_by"));
        }
    }

    private Report run(String command, BiFunction<Workspace, Formats, AmendmentKind> newKind, Steps steps)
            throws IOException, SQLException {
        return run(command, UnaryOperator.identity(), newKind, execute, steps);
    }

    private Report run(
            String command,
            UnaryOperator<Following> naming,
            BiFunction<Workspace, Formats, AmendmentKind> newKind,
            boolean isPublished,
            Steps steps)
            throws IOException, SQLException {
        Pause.awaitNone(services, names);
        services.shutdown().throwIfRequested();
        try (Workspace workspace = new Workspace(services, naming.apply(Following.read(services, history)), command);
                Formats formats = workspace
                        .history()
                        .input()
                        .openFormats(services.registry(), history.input().stopsOnUnknownSchema())) {
            AmendmentKind kind = newKind.apply(workspace, formats);
            try (Amendment amendment = new Amendment(workspace, command, kind, isPublished)) {
                latest = amendment;
                // Most of the reading is done here, while the history runs on.
                kind.read();
                return steps.take(amendment);
            }
        }
    }

    private Report plan(Amendment amendment) throws SQLException {
        Report plan = amendment.plan().pass().report();
        if (execute) {
            plan.lines().forEach(line -> services.messages().say("plan: " + line));
        }
        return plan;
    }

    private Report planAndExecute(Amendment amendment) throws IOException, SQLException {
        Report plan = plan(amendment);
        if (plan.replacesRows() && services.database() == null) {
            services.messages()
                    .warn("with no postgres block, only a sink of Annals' keeps the rows that this replaces");
        }
        if (!execute) {
            return plan;
        }
        plan.throwIfRefused();
        return amendment.execute();
    }

    private Report copy(Amendment amendment, DataSource database, TableName table) throws SQLException {
        Report report = plan(amendment);
        report.refuse(null);
        List<TableLayout> layouts = amendment.plan().tableLayouts();
        if (layouts.isEmpty()) {
            throw Problem.stop(history.name() + " has no rows, so the columns of " + table + " are not known");
        }
        if (execute) {
            try (TableFill fill = new TableFill(database, table, layouts, services.messages()::say)) {
                fill.create();
                amendment.plan().fill(fill);
                fill.commit();
            }
            report.executed();
        }
        report.note("These rows go to " + table + ". The counts compare it with the history, which is left alone.");
        return report;
    }
}
