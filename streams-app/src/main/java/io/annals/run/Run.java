package io.annals.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.base.Background;
import io.annals.base.Messages;
import io.annals.base.Shutdown;
import io.annals.base.Terminal;
import io.annals.base.Timings;
import io.annals.config.Config;
import io.annals.config.SettingTable;
import io.annals.deployment.Budget;
import io.annals.deployment.Clusters;
import io.annals.deployment.Control;
import io.annals.deployment.DataDir;
import io.annals.deployment.DiskGuard;
import io.annals.deployment.Services;
import io.annals.embedded.EmbeddedBroker;
import io.annals.engine.stream.HistoryStreams;
import io.annals.engine.stream.RunningStream;
import io.annals.engine.stream.StateMemory;
import io.annals.inspect.status.Metrics;
import io.annals.inspect.web.Explorer;
import io.annals.inspect.web.HealthServer;
import io.annals.kafka.Cluster;
import io.annals.schema.registry.Registry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The run command: opens the servers and the listener, and hands the histories to a {@link Supervisor}. */
public final class Run {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(15);

    private final Config config;
    private final Roster roster;
    private final boolean untilCaughtUp;
    private final Messages messages;
    private final Shutdown shutdown;
    private final Timings timings;
    private boolean accepts;

    /** @param selectors none for all histories */
    public Run(
            Config config,
            List<String> selectors,
            boolean untilCaughtUp,
            Messages messages,
            Shutdown shutdown,
            Timings timings) {
        this.config = config;
        roster = new Roster(config, selectors);
        this.untilCaughtUp = untilCaughtUp;
        this.messages = messages;
        this.shutdown = shutdown.child();
        this.timings = timings;
    }

    /** Lets each query's extract through even if it is empty, lacks a column or deletes too many keys. For a run that takes one only. */
    public void acceptExtracts() {
        accepts = true;
    }

    /** As {@link #run}, but it gives up after the limit. Work that ignores the stop too ends with the process. */
    public int runWithin(Duration limit) {
        CompletableFuture<Integer> running = Background.start("run", this::run);
        Integer status = statusWithin(running, limit);
        if (status != null) {
            return status;
        }
        messages.say(
                "not caught up after " + Terminal.spell(limit)
                        + " (--timeout). What is done is kept, and the next run goes on from there. Any \"waiting for\" line above names the cause");
        shutdown.request();
        return Math.max(1, requireNonNullElse(statusWithin(running, TIME_TO_STOP), 1));
    }

    private static @Nullable Integer statusWithin(CompletableFuture<Integer> running, Duration limit) {
        return running.thenApply(Optional::of)
                .completeOnTimeout(Optional.empty(), limit.toSeconds(), TimeUnit.SECONDS)
                .join()
                .orElse(null);
    }

    /** Returns the exit status. */
    public int run() throws IOException {
        Registry registry = Clusters.registry(config);
        int expected = config.entries().hasPatterns()
                ? Budget.of(config).histories()
                : roster.histories().size();

        try (DataDir dataDir = DataDir.open(config.dataDir());
                Explorer explorer =
                        config.http() == null ? null : new Explorer(config, roster.histories(), roster::vitals);
                HealthServer health = explorer == null
                        ? null
                        : new HealthServer(requireNonNull(config.http()), roster::states, explorer);
                EmbeddedBroker broker = config.kafka() == null ? DiskGuard.startBroker(config.dataDir()) : null;
                DiskGuard disk = broker == null ? null : new DiskGuard(config.dataDir(), messages, shutdown);
                Cluster cluster = Clusters.connect(config, broker == null ? null : broker.address());
                HikariDataSource database =
                        Clusters.database(config, expected * Budget.of(config).connections());
                StateMemory memory = new StateMemory(config.values().get(SettingTable.STATE_MEMORY));
                Metrics metrics = health == null
                        ? null
                        : new Metrics(
                                new Services(config, cluster, registry, database, Messages.none(), shutdown),
                                timings.status(),
                                memory)) {
            if (broker != null) {
                messages.say("embedded Kafka is at " + broker.address() + ", with its log in "
                        + DataDir.broker(config.dataDir()));
            }
            if (health != null) {
                roster.forEach(requireNonNull(metrics)::add);
                health.serveMetrics(metrics::scrape);
                messages.say(
                        "health checks are at " + requireNonNull(config.http()).url(health.port()) + "/health/ready");
                messages.say(requireNonNull(explorer).describe(health.port()));
            }
            Clusters.await(cluster, messages, shutdown);
            int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / expected);
            RunningStream.Host host = new HistoryStreams.Shared(dataDir.state(), dataDir.instance(), memory, threads);
            Control control = new Control(cluster, config.name());
            Services services = new Services(config, cluster, control, registry, database, messages, shutdown, timings);
            int status = new Supervisor(services, host).accepting(accepts).run(roster, untilCaughtUp);
            return (disk != null && disk.isFull()) ? Math.max(status, 1) : status;
        }
    }
}
