package io.annals.engine.amend;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Failure;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import io.annals.deployment.Start;
import io.annals.engine.amend.kinds.AmendmentKind;
import io.annals.engine.amend.kinds.Effects;
import io.annals.engine.amend.kinds.Plan;
import io.annals.engine.amend.publish.Pause;
import io.annals.engine.amend.publish.Publication;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.Workspace;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Pauses a history, and publishes an amendment. Until the commit, nothing has happened. */
final class Amendment implements AutoCloseable {
    /** After this much planning, what has come meanwhile is decided before the pause too. */
    private static final Duration LONG_PLAN = Duration.ofSeconds(3);

    /** How far the commit has come. */
    enum Stage {
        BEFORE,
        IN_DOUBT,
        /** Committed, but a journal may have records left. */
        PUBLISHING,
        COMMITTED,
        /** All that is left is for the table to follow its topic. */
        DONE
    }

    private final Workspace workspace;
    private final Services services;
    private final HistoryConfig history;
    private final String command;
    private final AmendmentKind kind;
    private final Plan plan;
    private final long began = System.nanoTime();
    private Stage stage = Stage.BEFORE;

    Amendment(Workspace workspace, String command, AmendmentKind kind, boolean isPublished) {
        this.workspace = workspace;
        this.command = command;
        this.kind = kind;
        services = workspace.services();
        history = workspace.history();
        plan = new Plan(workspace, command, kind, isPublished);
    }

    Plan plan() {
        return plan;
    }

    AmendmentKind kind() {
        return kind;
    }

    Stage stage() {
        return stage;
    }

    Report execute() throws IOException, SQLException {
        Cluster cluster = services.cluster();
        HistoryNames names = workspace.names();
        int maxBytes = services.config().maxStoredBytes();
        cluster.maker().ensure(List.of(Control.topic(names.deployment())));
        plan.decide();
        if (System.nanoTime() - began > LONG_PLAN.toNanos()) {
            kind.read();
            // Else all is decided again in the pause, since the basis may well change once more.
            if (plan.stillHolds()) {
                plan.decide();
            }
        }
        try (Pause pause = new Pause(services, names, command)) {
            pause.awaitQuiet();
            Topic input = cluster.topics().find(history.input().topic()).orElse(workspace.input());
            cluster.maker().grow(names.topics(input.partitions(), maxBytes));
            Topic output = Start.createTopics(cluster, names, input, maxBytes);
            Topic progress = cluster.topics().find(names.progressChangelog()).orElseThrow();
            Map<Integer, Long> progressEnds = cluster.topics().ends(progress);
            kind.read();
            if (!workspace.input().equals(input)) {
                throw Problem.stop(history.name() + ": " + input.name()
                        + " has just grown. Nothing was changed: run the command again");
            }
            Plan.Pass pass = plan.pass();
            Report report = pass.report();
            report.throwIfRefused();
            Publication publication = new Publication(workspace, pause, plan.records(), output, progressEnds);
            publish(publication, pass);
            publication.finishJournal();
            stage = Stage.COMMITTED;
            pass.effects().afterCommit().run(plan, publication, report);
            stage = Stage.DONE;
            report.executed();
            report.published();
            if (report.replacesRows() && services.database() != null) {
                report.note("The rows that were changed or removed are kept in "
                        + history.table().replaced(publication.amendment()) + " until you drop it.");
            }
            return report;
        }
    }

    private void publish(Publication publication, Plan.Pass pass) {
        Effects effects = pass.effects();
        try {
            publication.sendKeys();
            effects.inTransaction().accept(publication);
            for (Incident gap : workspace.gaps()) {
                publication.record(gap.between(gap.from(), effects.firstUnread().get(gap.partition())));
            }
            publication.finish(effects.binding(), effects.imposesSettings(), pass.report());
            stage = Stage.IN_DOUBT;
            publication.commit();
            stage = Stage.PUBLISHING;
        } catch (RuntimeException failure) {
            if (Failure.of(failure) == Failure.FENCED) {
                stage = Stage.BEFORE;
            }
            throw publication.explain(failure);
        }
    }

    @Override
    public void close() {
        plan.close();
    }
}
