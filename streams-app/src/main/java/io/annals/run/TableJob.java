package io.annals.run;

import io.annals.base.Background;
import io.annals.base.Shutdown;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.engine.load.TableLoader;
import io.annals.inspect.status.StatusKeeper;
import io.annals.inspect.status.Vitals;
import io.annals.kafka.Refusals;
import io.annals.kafka.Rejoins;
import io.annals.kafka.Topic;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The threads that keep one history's table and its status up to date. Without a database, it does nothing. */
final class TableJob {
    private final Services services;
    private final HistoryConfig history;
    private final String instance;
    private final Vitals vitals;
    private final @Nullable StatusKeeper keeper;
    private Shutdown ended = new Shutdown();
    private CompletableFuture<Boolean> keeping = CompletableFuture.completedFuture(true);
    private CompletableFuture<Boolean> loading = new CompletableFuture<>();
    private @Nullable TableLoader loader;

    /** What its status says while the history rests; null at any other time. */
    private StatusKeeper.@Nullable Settled settled;

    private Map<Integer, Long> restedAt = Map.of();

    TableJob(Services services, HistoryConfig history, String instance, Vitals vitals) {
        this.services = services;
        this.history = history;
        this.instance = instance;
        this.vitals = vitals;
        keeper = services.database() == null ? null : new StatusKeeper(services, history, services.database());
    }

    /** Starts the status thread, unless that runs. */
    void keepStatus() {
        StatusKeeper started = keeper;
        settled = null;
        if (started != null && keeping.isDone()) {
            Shutdown own = services.shutdown().child();
            ended = own;
            keeping = Background.run("status-" + history.id().kafkaName(), () -> started.run(own));
        }
    }

    /** Ends both threads, for a history whose table has all of its topic. Returns false if its status could not be written a last time. */
    boolean rest(Rest rest) {
        restedAt = rest.outputEnds();
        stopLoader();
        ended.request();
        keeping.join();
        settled = keeper == null ? null : keeper.finish().orElse(null);
        return keeper == null || settled != null;
    }

    /** Null without a database. */
    StatusKeeper.@Nullable Settled settled() {
        return settled;
    }

    private void stopLoader() {
        if (loader != null) {
            loader.stop();
            loading.join();
            loader = null;
        }
    }

    /** Starts the loader, unless one runs that knows all of the topic's partitions. */
    void load(Topic output) {
        // A consumer would take minutes to notice new partitions.
        if (loader != null && loader.topic().partitions() < output.partitions()) {
            stopLoader();
        }
        if (services.database() != null && loader == null) {
            TableLoader started = new TableLoader(
                    services,
                    history,
                    output,
                    services.target(history, output, services.budget().connections()));
            loader = started;
            loading = Background.run("loader-" + history.id().kafkaName(), () -> {
                try {
                    new Rejoins(services.messages(), InstantSource.system())
                            .run(() -> started.run(instance, vitals::tableCommitted));
                } catch (RuntimeException failure) {
                    throw Refusals.explain(history.name() + " cannot be written to PostgreSQL", failure);
                }
            });
        }
    }

    void throwIfFailed() {
        loading.getNow(false);
    }

    /** Returns once the table has all that the topic has, or the loader has obeyed a stop. */
    void drain() {
        if (!services.shutdown().isRequested()) {
            Optional<Topic> output =
                    services.cluster().topics().find(history.output().topic());
            // A start that was refused has started no loader.
            if (loader == null
                    && output.isPresent()
                    && !isLoaded(output.get())
                    && StoredProgress.read(services.cluster(), services.names(history))
                            .isBoundTo(output.get())) {
                load(output.get());
            }
            if (loader != null) {
                loader.finish();
            }
        }
        if (loader != null) {
            loading.join();
        }
    }

    /** Spares a history that has been resting a loader. */
    private boolean isLoaded(Topic output) {
        return settled != null && services.cluster().topics().ends(output).equals(restedAt);
    }

    /** Writes the status a last time, unless a stop is requested. */
    void finishStatus() {
        ended.request();
        if (keeper != null
                && (loader != null || settled != null)
                && !services.shutdown().isRequested()) {
            keeping.join();
            keeper.finish();
        }
    }
}
