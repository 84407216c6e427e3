package io.annals.run;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.annals.config.HistoryConfig;
import io.annals.history.Counts;
import io.annals.history.Outcome;
import io.annals.http.HealthServer;
import io.annals.kafka.Cluster;
import io.annals.kafka.Refusals;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import io.annals.report.Background;
import io.annals.report.Messages;
import io.annals.report.Outage;
import io.annals.report.Problem;
import io.annals.report.Shutdown;
import io.annals.topology.HistoryNames;
import io.annals.topology.HistoryStreams;
import io.annals.topology.OutputGuard;
import io.annals.topology.Start;
import io.annals.topology.StoredProgress;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Runs one history: its topology and its table's loader. It waits out what passes, and stops on what does not. */
final class HistoryJob {
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration GUARD_INTERVAL = Duration.ofSeconds(10);

    private final HistoryStreams.Host host;
    private final Cluster cluster;
    private final HistoryNames names;
    private final HistoryConfig history;
    private final @Nullable DataSource database;
    private final @Nullable BooleanSupplier inputComplete;
    private final Messages all;
    private final Messages messages;
    private final Shutdown shutdown;
    private final Outage kafkaOutage;
    private final Set<String> told = new HashSet<>();
    private @Nullable Long earlierDeadLetters;
    private @Nullable TableLoader loader;
    private CompletableFuture<Boolean> loading = new CompletableFuture<>();
    private @Nullable Map<Integer, Long> target;
    private Map<Integer, Long> reached = Map.of();
    private volatile String state = "waiting";

    /** @param inputComplete null to run on; else the job ends when it has all that the topic held once this was true */
    HistoryJob(
            HistoryStreams.Host host,
            HistoryConfig history,
            @Nullable DataSource database,
            @Nullable BooleanSupplier inputComplete,
            Messages messages,
            Shutdown shutdown) {
        this.host = host;
        this.cluster = host.cluster();
        this.names = new HistoryNames(host.config().name(), history);
        this.history = history;
        this.database = database;
        this.inputComplete = inputComplete;
        this.all = messages;
        this.messages = messages.about(history.name());
        this.shutdown = shutdown;
        kafkaOutage = new Outage("Kafka at " + cluster.clients().address(), this.messages);
    }

    /** Returns the exit status that this history asks for. */
    int run() {
        int status = reported(() -> patiently(this::stream));
        state = "stopped";
        // Also after a stop, the table gets all that the topic has.
        status = Math.max(status, reported(() -> patiently(this::drain)));
        if (status == 0 && inputComplete != null && !shutdown.isRequested()) {
            return reported(() -> patiently(this::summarize));
        }
        return status;
    }

    String state() {
        return state;
    }

    private int reported(Runnable work) {
        try {
            work.run();
            return 0;
        } catch (RuntimeException failure) {
            Problem problem = Refusals.explain(history.name() + " stopped", failure);
            if (told.add(problem.message())) {
                all.report(problem);
            }
            return problem.exitCode();
        }
    }

    private void patiently(Runnable work) {
        do {
            try {
                work.run();
                return;
            } catch (RuntimeException failure) {
                if (!Cluster.isPassing(failure)) {
                    throw failure;
                }
                kafkaOutage.pause(Problem.describe(failure), shutdown);
            }
        } while (!shutdown.isRequested());
    }

    private void stream() {
        state = "waiting";
        Optional<Start> found = awaitStart();
        if (found.isEmpty()) {
            return;
        }
        Start start = found.get();
        earlierDeadLetters =
                requireNonNullElse(earlierDeadLetters, start.counts().of(Outcome.DEAD_LETTER));
        startLoader(start.output());
        messages.say("reading " + history.topic() + " into " + history.outputTopic()
                + (database == null ? "" : " and " + history.schema() + "." + history.name()));
        if (history.changeFeed() != null) {
            messages.warn("change_feed is for files, and has no effect on the topic" + history.place("change_feed"));
        }
        if (cluster.cleanupPolicy(start.input()).contains("compact")) {
            messages.warn(
                    history.topic()
                            + " is compacted, so Kafka may remove changes before they are read. Set its cleanup.policy to delete");
        }
        for (TopicSpec spec :
                names.topics(start.input().partitions(), host.config().maxStoredBytes())) {
            spec.with(cluster.clients().topicSettings())
                    .shortfalls(cluster.settings(spec.name()))
                    .forEach(shortfall -> messages.warn("the topic " + spec.name() + " has " + shortfall));
        }
        try (HistoryStreams streams = new HistoryStreams(host, names, start, messages)) {
            watch(streams, start);
        } catch (CompletionException failure) {
            // Streams' own word for lost or moved input names no cause. The check before a start does.
            if (ExceptionUtils.indexOfType(failure, Problem.class) < 0) {
                check();
            }
            throw failure;
        }
    }

    private Optional<Start> check() {
        Optional<Start> start = Start.check(cluster, names, host.config().maxStoredBytes());
        kafkaOutage.over();
        return start;
    }

    private Optional<Start> awaitStart() {
        Outage noTopic = new Outage("the topic " + history.topic(), messages);
        Outage busyGroup = new Outage("the group " + names.applicationId(), messages);
        while (!shutdown.isRequested()) {
            boolean complete = inputComplete != null && inputComplete.getAsBoolean();
            Optional<Start> start = check();
            if (start.isPresent() && start.get().positionGroup(cluster, names)) {
                return start;
            } else if (start.isPresent()) {
                busyGroup.pause(
                        "its offsets must be set, and it still has members. A killed one leaves within a minute",
                        shutdown);
            } else if (complete) {
                messages.warn("the topic " + history.topic() + " does not exist, so there is nothing to catch up with");
                break;
            } else {
                noTopic.pause("it does not exist yet", shutdown);
            }
        }
        return Optional.empty();
    }

    private void watch(HistoryStreams streams, Start start) {
        OutputGuard output = new OutputGuard(cluster, history, start.output(), messages);
        Instant guarded = Instant.now();
        while (!shutdown.await(TICK)) {
            streams.throwIfFailed();
            loading.getNow(false);
            state = streams.isRunning() ? HealthServer.RUNNING : "starting";
            try {
                if (isCaughtUp(start.input())) {
                    break;
                }
                if (guarded.plus(GUARD_INTERVAL).isBefore(Instant.now())) {
                    start.guard().verifyTopic();
                    guarded = Instant.now();
                    output.check(guarded);
                    kafkaOutage.over();
                }
            } catch (KafkaException failure) {
                if (!Cluster.isPassing(failure)) {
                    throw failure;
                }
                kafkaOutage.pause(Problem.describe(failure), shutdown);
            }
        }
        // A task that has halted lets the group's offsets run on, which looks like catching up.
        streams.throwIfFailed();
    }

    private boolean isCaughtUp(Topic input) {
        if (inputComplete == null || !inputComplete.getAsBoolean()) {
            return false;
        }
        if (target == null) {
            target = cluster.ends(input);
        }
        Map<Integer, Long> before = reached;
        reached = cluster.committed(names.applicationId(), input).entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
        boolean past =
                target.entrySet().stream().allMatch(end -> reached.getOrDefault(end.getKey(), 0L) >= end.getValue());
        if (!past && (!reached.equals(before) || cluster.hasRecords(input, reached, target))) {
            return false;
        }
        StoredProgress stored = StoredProgress.read(cluster, names);
        return stored.progress().size() == input.partitions() && stored.isSettled(reached);
    }

    private void startLoader(Topic output) {
        if (database != null && loader == null) {
            TableLoader started = new TableLoader(host, names, output, database, messages, shutdown);
            loader = started;
            loading = Background.start("loader-" + history.id(), () -> {
                try {
                    started.run();
                    return true;
                } catch (SQLException | RuntimeException failure) {
                    throw Refusals.explain(history.name() + " cannot be written to PostgreSQL", failure);
                }
            });
        }
    }

    private void drain() {
        if (!shutdown.isRequested()) {
            Optional<Topic> output = cluster.find(history.outputTopic());
            // A start that was refused has started no loader.
            if (loader == null
                    && output.isPresent()
                    && StoredProgress.read(cluster, names).isBoundTo(output.get())) {
                startLoader(output.get());
            }
            if (loader != null) {
                loader.finish();
            }
        }
        if (loader != null) {
            loading.join();
        }
    }

    private void summarize() {
        Counts counts = StoredProgress.read(cluster, names).counts();
        messages.say("caught up; so far " + counts);
        if (earlierDeadLetters != null && counts.of(Outcome.DEAD_LETTER) > earlierDeadLetters) {
            throw Problem.stop(
                    history.name() + ": this run met bad records. To list them: annals dead-letters " + history.name());
        }
    }
}
