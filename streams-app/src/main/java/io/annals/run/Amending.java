package io.annals.run;

import io.annals.base.Background;
import io.annals.base.Messages;
import io.annals.base.Meter;
import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Clusters;
import io.annals.deployment.Services;
import io.annals.deployment.Start;
import io.annals.deployment.source.Following;
import io.annals.engine.amend.Amendments;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.load.TableLoader;
import io.annals.inspect.status.StatusKeeper;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.run.lake.LakeLoad;
import io.annals.source.capture.CaptureTopics;
import io.annals.target.TableTarget;
import io.annals.target.TargetFailure;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;

/** Runs a command that amends a history, from finding the servers until the table has caught up. */
public record Amending(Config config, HistoryConfig history, boolean execute, Messages messages, Shutdown shutdown) {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration STALL = Duration.ofSeconds(5);

    public interface Command {
        Report run(Amendments amendments) throws IOException, SQLException;
    }

    public Report run(Command command) throws IOException {
        return Clusters.visitServicesAnew(config, messages, shutdown, shared -> {
            Services services = shared.about(history);
            Cluster cluster = services.cluster();
            String input = Following.read(services, history).asStored().input().topic();
            if (history.input().source().captured()
                    && cluster.topics().find(input).isEmpty()) {
                cluster.maker().ensure(List.of(new CaptureTopics(config).changes(input)));
            }
            Start.createExtractTopic(services, history);
            return run(command, services);
        });
    }

    private Report run(Command command, Services services) {
        Amendments amendments = new Amendments(services, history, execute);
        try {
            Report report = command.run(amendments);
            if (report.isPublished() && (services.database() != null || config.isInLake(history))) {
                services.messages().say("the topic is amended, and the table follows");
                loadAll(services, history);
            }
            return report;
        } catch (CancellationException stopped) {
            throw Problem.stop(history.name() + ": interrupted. Run the command again to finish");
        } catch (IOException | SQLException | RuntimeException failure) {
            throw amendments.explain(failure);
        }
    }

    /** Loads PostgreSQL's table and the lake's side by side, so that neither waits for the other. */
    static void loadAll(Services services, HistoryConfig history) {
        CompletableFuture<Boolean> lake = Background.run("lake", () -> LakeLoad.catchUp(services, history));
        try {
            Optional.ofNullable(services.database()).ifPresent(database -> load(services, history, database));
        } finally {
            lake.exceptionally(failure -> false).join();
        }
        lake.join();
    }

    /** Loads PostgreSQL's table, unless a copy of run does, so that it shows the amendment when the command ends. */
    public static void load(Services services, HistoryConfig history, DataSource database) {
        Topic output =
                services.cluster().topics().find(history.output().topic()).orElseThrow();
        TableTarget target = services.target(history, output, 1);
        awaitOtherWriters(services, history, output, target);
        TableLoader loader = new TableLoader(services, history, output, target);
        loader.finish();
        loader.run(null, nanos -> {});
        if (services.shutdown().isRequested()) {
            throw Problem.stop("interrupted before the table had caught up");
        }
        new StatusKeeper(services, history, database).finish();
    }

    /** Two writers of one partition would both do all the work. Returns once the others have done it, or have stalled. */
    private static void awaitOtherWriters(Services services, HistoryConfig history, Topic output, TableTarget table) {
        if (!services.cluster().groups().isActive(services.names(history).writerGroup())) {
            return;
        }
        Map<Integer, Long> ends = services.cluster().topics().ends(output);
        Meter meter = null;
        long left = Long.MAX_VALUE;
        for (Instant moved = Instant.now();
                moved.plus(STALL).isAfter(Instant.now()) && !services.shutdown().await(POLL); ) {
            Map<Integer, Long> next;
            try {
                next = table.loaded().next();
            } catch (TargetFailure failure) {
                // The loader waits for the database, or says what is wrong.
                return;
            }
            // A transaction's marker takes up each partition's last offset.
            long now = ends.entrySet().stream()
                    .mapToLong(end -> Math.max(0, end.getValue() - 1 - next.getOrDefault(end.getKey(), 0L)))
                    .sum();
            if (now == 0) {
                return;
            }
            meter = meter == null ? services.meter("loading " + history.table() + ", records", now) : meter;
            if (now < left) {
                meter.add(left == Long.MAX_VALUE ? 0 : left - now);
                left = now;
                moved = Instant.now();
            }
        }
    }
}
