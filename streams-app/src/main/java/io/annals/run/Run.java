package io.annals.run;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.amend.Site;
import io.annals.capture.Capture;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.control.Control;
import io.annals.embedded.EmbeddedBroker;
import io.annals.explorer.Explorer;
import io.annals.http.HealthServer;
import io.annals.kafka.Cluster;
import io.annals.kafka.Refusals;
import io.annals.metrics.Metrics;
import io.annals.postgres.Pool;
import io.annals.report.Background;
import io.annals.report.Messages;
import io.annals.report.Problem;
import io.annals.report.Shutdown;
import io.annals.schema.registry.Registry;
import io.annals.status.Vitals;
import io.annals.topology.HistoryStreams;
import io.annals.topology.StateMemory;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The main job. One history that stops leaves the others running; the process ends when none is left. */
public final class Run {
    private final Config config;
    private final List<HistoryConfig> selected;
    private final boolean untilCaughtUp;
    private final Messages messages;
    private final Shutdown shutdown;
    private final Map<HistoryConfig, Vitals> vitals = new LinkedHashMap<>();

    public Run(
            Config config, List<HistoryConfig> selected, boolean untilCaughtUp, Messages messages, Shutdown shutdown) {
        this.config = config;
        this.selected = selected;
        this.untilCaughtUp = untilCaughtUp;
        this.messages = messages;
        this.shutdown = shutdown.child();
        selected.forEach(history -> vitals.put(history, new Vitals()));
    }

    /** Returns the exit status. */
    public int run() throws IOException {
        Registry registry = Clusters.registry(config);

        try (DataDir dataDir = DataDir.open(config.dataDir());
                Explorer explorer = config.http() == null ? null : new Explorer(config, selected, this::states);
                HealthServer health = explorer == null
                        ? null
                        : new HealthServer(requireNonNull(config.http()), this::states, explorer);
                EmbeddedBroker broker =
                        config.kafka() == null ? EmbeddedBroker.start(DataDir.broker(config.dataDir())) : null;
                Cluster cluster = Clusters.connect(config, broker == null ? null : broker.address());
                HikariDataSource database = Clusters.database(
                        config,
                        selected.size()
                                * Pool.connectionsEach(config.histories().size()));
                StateMemory memory = new StateMemory(config.stateMemory());
                Metrics metrics = health == null
                        ? null
                        : new Metrics(
                                new Site(config, cluster, registry, database, Messages.none(), shutdown),
                                vitals,
                                memory)) {
            if (broker != null) {
                messages.say("embedded Kafka is at " + broker.address() + ", with its log in "
                        + DataDir.broker(config.dataDir()));
            }
            if (health != null) {
                health.serveMetrics(requireNonNull(metrics)::scrape);
                messages.say(
                        "health checks are at " + requireNonNull(config.http()).url(health.port()) + "/health/ready");
                messages.say(requireNonNull(explorer).describe(health.port()));
            }
            Clusters.await(cluster, messages, shutdown);
            int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / selected.size());
            return run(
                    new HistoryStreams.Host(
                            config, cluster, registry, dataDir.state(), dataDir.instance(), memory, threads),
                    database);
        }
    }

    private Map<String, String> states() {
        Map<String, String> states = new LinkedHashMap<>();
        vitals.forEach((history, own) -> states.put(history.name(), own.state().label()));
        return states;
    }

    private int run(HistoryStreams.Host host, @Nullable DataSource database) {
        // It captures for the histories that are not selected too, or they would miss changes.
        Capture capture = config.capture() == null
                ? null
                : new Capture(config, host.cluster(), untilCaughtUp, messages.about("capture"), shutdown);
        CompletableFuture<Integer> capturing = capture == null
                ? CompletableFuture.completedFuture(0)
                : Background.start("capture", () -> capture(capture));
        BooleanSupplier inputComplete = !untilCaughtUp ? null : () -> capture == null || capture.isCaughtUp();
        Control control = new Control(host.cluster(), config.name());
        List<CompletableFuture<Integer>> jobs = selected.stream()
                .map(history -> Background.start(history.id(), () -> {
                    while (capture != null
                            && history.source().captured()
                            && !capture.hasTopics()
                            && !shutdown.await(Duration.ofMillis(50))) {
                        // Capture makes this topic in a moment, so waiting for it needs no word.
                    }
                    return new HistoryJob(
                                    host,
                                    control,
                                    history,
                                    requireNonNull(vitals.get(history)),
                                    database,
                                    inputComplete,
                                    messages,
                                    shutdown)
                            .run();
                }))
                .toList();
        try {
            int status = jobs.stream().mapToInt(CompletableFuture::join).max().orElse(0);
            shutdown.request();
            return Math.max(status, capturing.join());
        } finally {
            shutdown.request();
        }
    }

    private int capture(Capture capture) {
        try {
            capture.run();
            return 0;
        } catch (RuntimeException | SQLException | IOException failure) {
            Problem problem = Refusals.explain("stopped", failure);
            messages.about("capture").report(problem);
            return problem.exitCode();
        } finally {
            shutdown.request();
        }
    }
}
