package io.annals.run;

import io.annals.base.Messages;
import io.annals.base.Outage;
import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Failure;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Outages;
import io.annals.deployment.OutputGuard;
import io.annals.deployment.RunningSettings;
import io.annals.deployment.Services;
import io.annals.deployment.Start;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.source.Following;
import io.annals.deployment.source.TableReport;
import io.annals.engine.amend.publish.Pause;
import io.annals.engine.stream.Restart;
import io.annals.engine.stream.RunningStream;
import io.annals.history.model.Counts;
import io.annals.history.model.Outcome;
import io.annals.inspect.status.Vitals;
import io.annals.kafka.Cluster;
import io.annals.kafka.Refusals;
import io.annals.kafka.Rejoins;
import io.annals.kafka.TopicSpec;
import io.annals.run.lake.LakeJob;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.Strings;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Runs one history: starts its stream, starts it again after each amendment, and waits out failures that are transient.
 * Any other failure stops this history alone.
 */
final class HistoryJob {
    private static final Duration TICK = Duration.ofMillis(100);

    /** What the histories of one process share. */
    record Shared(
            Services services,
            RunningStream.Host host,
            Semaphore turns,
            RestingHistories resting,
            LakeJob.@Nullable Shared lake) {}

    private final Shared shared;
    private final Services services;
    private final Cluster cluster;
    private HistoryConfig history;
    private final HistoryNames names;
    private final RunningStream.Host host;
    private final Vitals vitals;
    private final RunningSettings settings;
    private final TableJob table;
    private final SourceJob source;
    private final Upkeep upkeep;
    private final SideWork sideWork;
    private final EmptyTable emptyTable;
    private final OwnAmendments amendments;
    private final RestingHistories resting;
    private final @Nullable CatchUp catchUp;
    private final Messages unprefixed;
    private final Messages messages;
    private final Shutdown shutdown;
    private final Outages outages;
    private final Set<String> told = new HashSet<>();
    private @Nullable Long earlierDeadLetters;
    private long revision;
    private CompletableFuture<Boolean> turn = new CompletableFuture<>();
    private boolean withoutInput;

    /** Whether it has applied all that capture sent before the trouble with its table. */
    private boolean drained;

    private volatile @Nullable Instant stoppedSince;

    /** @param inputComplete null to run on. Otherwise the job ends when it has all that the topic held once this was true */
    HistoryJob(Shared shared, HistoryConfig history, Vitals vitals, @Nullable BooleanSupplier inputComplete) {
        this.history = history;
        this.vitals = vitals;
        this.shared = shared;
        host = shared.host;
        resting = shared.resting;
        services = shared.services.about(history);
        cluster = services.cluster();
        names = services.names(history);
        unprefixed = shared.services.messages();
        messages = services.messages();
        shutdown = services.shutdown();
        settings = new RunningSettings(services.control(), history, messages);
        table = new TableJob(services, history, host.instance(), vitals);
        sideWork = new SideWork(services, shared.turns);
        source = new SourceJob(services, history, sideWork, inputComplete != null);
        upkeep = new Upkeep(services, history, sideWork);
        emptyTable = new EmptyTable(services);
        amendments = new OwnAmendments(services, settings, vitals);
        catchUp = inputComplete == null ? null : new CatchUp(cluster, names, inputComplete);
        outages = new Outages(services, shutdown, Failure.KAFKA_DOWN, Failure.FENCED, Failure.REGISTRY_DOWN);
    }

    /** Returns the exit status that this history asks for. */
    int run() {
        if (!resting.isInUse()) {
            table.keepStatus();
        }
        resting.setRunning(history, true);
        Optional<LakeJob> lake = Optional.ofNullable(shared.lake)
                .filter(any -> services.config().isInLake(history))
                .map(own ->
                        new LakeJob(shared.services, own, history, vitals, catchUp == null ? host.instance() : null));
        try {
            Rejoins rejoins = new Rejoins(messages, InstantSource.system());
            int status = attempt(() -> rejoins.run(this::stream));
            sideWork.close();
            resting.setRunning(history, false);
            vitals.enter(Vitals.State.STOPPED);
            // Also after a failure, the tables get all that the topic has. Neither waits for the other.
            lake.ifPresent(LakeJob::end);
            status = Math.max(status, attempt(table::drain));
            table.finishStatus();
            turn.complete(true);
            status = Math.max(status, lake.map(LakeJob::join).orElse(0));
            boolean hasCaughtUp = status == 0 && catchUp != null && !withoutInput && !shutdown.isRequested();
            return hasCaughtUp ? attempt(this::summarize) : status;
        } finally {
            turn.complete(true);
        }
    }

    /** Whether it has been waiting that long for a person to mend its source. */
    boolean isStoppedFor(Duration length) {
        Instant since = stoppedSince;
        return since != null && since.plus(length).isBefore(Instant.now());
    }

    /** Whether it has ended because its topic does not exist. */
    boolean wasWithoutInput() {
        return withoutInput;
    }

    /** Does the work through any outage. Reports a failure, and returns the exit status. */
    private int attempt(Runnable work) {
        try {
            return outages.retry(() -> {
                work.run();
                return 0;
            });
        } catch (RuntimeException failure) {
            if (failure instanceof CancellationException && shutdown.isRequested()) {
                return 0;
            }
            Problem problem = Refusals.explain(history.name() + " stopped", failure);
            report(problem);
            return problem.exitCode();
        }
    }

    private void report(Problem problem) {
        vitals.stopsFor(Strings.CS.removeStart(problem.message(), history.name() + ": "));
        if (told.add(problem.message())) {
            unprefixed.report(problem);
            if (vitals.state() != Vitals.State.STOPPED || stoppedSince != null) {
                Stops.record(services, history, problem);
            }
        }
    }

    private void stream() {
        for (Optional<Start> found = awaitStart(); found.isPresent(); found = awaitStart()) {
            Start start = found.get();
            if (earlierDeadLetters == null) {
                introduce(start);
                earlierDeadLetters = start.counts().of(Outcome.DEAD_LETTER);
            }
            Control control = services.control();
            start.gaps().forEach(gap -> control.send(control.incidentRecord(history.id(), start.output(), gap)));
            Restart.Cause cause = restOrStream(start);
            if (cause == null) {
                return;
            }
            // If another amendment has begun, that one meets the record too.
            if ((cause == Restart.Cause.TRUNCATE || cause == Restart.Cause.STRAY) && isUnamendedSince(revision)) {
                amendments.carryOn(cause);
            }
        }
    }

    /**
     * Stays stopped while capture cannot go on with the table, and returns when it can. Throws if nobody is waiting for that.
     */
    private void awaitRemedy(Following troubled) {
        stoppedSince = Instant.now();
        turn.complete(true);
        table.keepStatus();
        resting.setRunning(history, false);
        vitals.enter(Vitals.State.STOPPED);
        for (Following now = troubled; now.stop().isPresent(); now = now.again()) {
            Problem problem = now.stop().get();
            report(problem);
            if (catchUp != null || now.question().isPresent() || shutdown.await(TICK.multipliedBy(5))) {
                throw problem;
            }
        }
        stoppedSince = null;
        resting.setRunning(history, true);
        told.clear();
        messages.say("going on");
    }

    private void introduce(Start start) {
        messages.say("reading " + start.input().name() + " into "
                + start.output().name() + (services.database() == null ? "" : " and " + history.table())
                + (services.config().isInLake(history) ? " and the lake" : ""));
        cluster.topics().compactionWarning(start.input()).ifPresent(messages::warn);
        for (TopicSpec spec :
                names.topics(start.input().partitions(), services.config().maxStoredBytes())) {
            cluster.maker().shortfalls(spec).forEach(messages::warn);
        }
    }

    /** Returns why the history must start again, or null if it is done. */
    private Restart.@Nullable Cause restOrStream(Start start) {
        Following began = Following.read(services, settings.settle(start, revision));
        Rest rest = comeToRest(began, start);
        if (rest != null) {
            return rest(rest);
        }
        table.keepStatus();
        table.load(start.output());
        resting.streams().incrementAndGet();
        Restart.Cause cause;
        try {
            cause = stream(start, began);
        } finally {
            resting.streams().decrementAndGet();
        }
        rest = cause == Restart.Cause.IDLE ? comeToRest(began, start) : null;
        return rest != null ? rest(rest) : cause;
    }

    /** Ends the table's threads if the history may rest, and else returns null. */
    private @Nullable Rest comeToRest(Following began, Start start) {
        if (!resting.isInUse()) {
            return null;
        }
        emptyTable.tick(began.again(), start);
        return Rest.of(services, began.asStored(), start)
                .filter(rest -> isUnamendedSince(revision) && table.rest(rest))
                .orElse(null);
    }

    /** Has no stream until something comes for the history. Mends, checks and pruning need none. */
    private Restart.@Nullable Cause rest(Rest rest) {
        Shutdown woken = resting.watch(rest, table.settled(), vitals);
        Following following = Following.read(services, rest.history());
        vitals.enter(Vitals.State.RUNNING);
        vitals.restSince(Instant.now());
        try {
            do {
                if (tend(following, rest.start(), following, true) && !woken.isRequested()) {
                    return null;
                }
                turn.complete(true);
            } while (!woken.await(services.timings().catalog()));
            resting.throwIfFailed();
            return Restart.Cause.IDLE;
        } finally {
            woken.request();
            vitals.restSince(null);
        }
    }

    private Restart.@Nullable Cause stream(Start start, Following began) {
        long startedAt = revision;
        BooleanSupplier unchanged = () -> isUnamendedSince(startedAt) && mayGoOn(began, began.again());
        try (RunningStream stream = host.start(services, began.asStored(), start, unchanged)) {
            vitals.watch(stream);
            try {
                return watch(stream, start, began);
            } catch (CompletionException failure) {
                Restart restart = ExceptionUtils.throwableOfType(failure, Restart.class);
                if (restart == null) {
                    throw failure;
                }
                stream.leaveGroupOnClose();
                return restart.why();
            } finally {
                vitals.watch(null);
            }
        } catch (CompletionException failure) {
            // Streams' own error for lost or moved input names no cause. The check before a start does.
            if (ExceptionUtils.indexOfType(failure, Problem.class) < 0) {
                check();
            }
            throw failure;
        }
    }

    private static boolean mayGoOn(Following began, Following now) {
        return began.hasTodaysNames() && now.hasNamesOf(began) && now.question().isEmpty();
    }

    private boolean isUnamendedSince(long known) {
        return services.control().current(history.id()).isUntouchedSince(known);
    }

    private Optional<Start> check() {
        history = Following.read(services, history).asStored();
        Optional<Start> start = Start.check(services, history);
        outages.over(Failure.KAFKA_DOWN);
        return start;
    }

    /** Empty if a stop is requested, or there is no input to catch up with. */
    private Optional<Start> awaitStart() {
        Outage noTopic = new Outage("the topic " + history.input().topic(), messages);
        Outage busyGroup = new Outage("the group " + names.applicationId(), messages);
        vitals.enter(Vitals.State.WAITING);
        turn.complete(true);
        // With many histories, each starts once if all of its input is there by then.
        while (catchUp != null
                && resting.isInUse()
                && !catchUp.isInputComplete()
                && !shutdown.await(TICK.multipliedBy(5))) {
            // Capture says what it waits for.
        }
        turn = resting.awaitTurn();
        while (!shutdown.isRequested()) {
            long now = Pause.awaitNone(services, names);
            if (now != revision) {
                amendments.amended();
            }
            revision = now;
            if (shutdown.isRequested()) {
                break;
            }
            boolean complete = catchUp != null && catchUp.isInputComplete();
            Optional<Start> start = check();
            Following following = Following.read(services, settings.history());
            if (start.isPresent() && start.get().guard().binding().keyColumns().isEmpty()) {
                following.verifyOmissions();
            }
            if (following.question().isPresent() || (following.trouble().isPresent() && (start.isEmpty() || drained))) {
                drained = false;
                awaitRemedy(following);
                vitals.enter(Vitals.State.WAITING);
            } else if (start.isPresent() && !following.hasTodaysNames()) {
                amendments.rename(following, start.get());
            } else if (start.isPresent() && start.get().positionGroup(cluster, names)) {
                drained = false;
                return start;
            } else if (start.isPresent()) {
                busyGroup.pause(
                        "its offsets must be set, and it still has members. A killed one leaves within a minute",
                        shutdown);
            } else if (complete) {
                messages.warn("the topic " + history.input().topic()
                        + " does not exist, so there is nothing to catch up with");
                withoutInput = true;
                break;
            } else {
                noTopic.pause("it does not exist yet", shutdown);
            }
        }
        return Optional.empty();
    }

    /** Returns AMENDED if an amendment has begun or the source has changed under it, and null once it has caught up or a stop is requested. */
    private Restart.@Nullable Cause watch(RunningStream stream, Start start, Following began) {
        Following following = began;
        CatchUp draining = null;
        OutputGuard output = new OutputGuard(cluster, history, start.output(), messages);
        RestoreProgress restore = new RestoreProgress(services, history.id(), host.instance(), stream.restoration());
        Idleness idleness = new Idleness(services, resting, began.asStored(), start);
        Instant guarded = Instant.now();
        while (!shutdown.await(TICK.multipliedBy(services.budget().idleFactor()))) {
            stream.throwIfFailed();
            table.throwIfFailed();
            vitals.enter(stream.isRunning() ? Vitals.State.RUNNING : Vitals.State.STARTING);
            try {
                following = following.again();
                Instant trouble =
                        following.trouble().map(TableReport.Trouble::since).orElse(null);
                draining = trouble == null
                        ? null
                        : draining != null
                                ? draining
                                : new CatchUp(
                                        cluster, names, () -> began.again().isDelivered(trouble));
                drained = draining != null && draining.isDone(start.input());
                if (drained
                        || !mayGoOn(began, following)
                        || !services.control().recent(history.id()).isUntouchedSince(revision)) {
                    stream.leaveGroupOnClose();
                    return Restart.Cause.AMENDED;
                }
                restore.tick();
                if (tend(following, start, began, stream.isRunning())) {
                    break;
                }
                if (stream.isRunning() && !resting.isCrowded() && catchUp == null) {
                    turn.complete(true);
                }
                if (stream.isRunning() && catchUp == null && idleness.mayRest()) {
                    stream.leaveGroupOnClose();
                    return Restart.Cause.IDLE;
                }
                if (guarded.plus(services.timings().guard()).isBefore(Instant.now())) {
                    start.guard().verifyTopic();
                    guarded = Instant.now();
                    output.check(guarded);
                    outages.over(Failure.KAFKA_DOWN);
                }
            } catch (KafkaException failure) {
                outages.pause(failure);
            }
        }
        // A task that has halted lets the group's offsets run on, which looks like catching up.
        stream.throwIfFailed();
        return null;
    }

    /** Starts the work beside the stream that is due. Returns true once the job may end, because it has caught up. */
    private boolean tend(Following following, Start start, Following began, boolean isRunning) {
        if (isRunning) {
            source.tick(following, start.output());
        }
        boolean hasCaughtUp = catchUp != null && hasCaughtUp(catchUp, start, began);
        emptyTable.tick(hasCaughtUp ? following.again() : following, start);
        if (hasCaughtUp && upkeep.isSettled() && isUnamendedSince(revision)) {
            return true;
        }
        if (isRunning && (hasCaughtUp || catchUp == null)) {
            upkeep.tick(began.asStored(), start.output());
        }
        return false;
    }

    private boolean hasCaughtUp(CatchUp goal, Start start, Following began) {
        if (!goal.isDone(start.input())) {
            return false;
        }
        Following now = Following.read(services, began.asStored());
        if (now.isSnapshotDue()) {
            goal.reset();
        }
        return source.isSettled(now) && now.trouble().isEmpty() && mayGoOn(began, now);
    }

    private void summarize() {
        source.verifyNoDoubt(Following.read(services, history));
        upkeep.throwIfFailed();
        Counts counts = StoredProgress.read(cluster, names).counts();
        messages.say("caught up; so far " + counts);
        if (earlierDeadLetters != null && counts.of(Outcome.DEAD_LETTER) > earlierDeadLetters) {
            throw badRecords(history);
        }
    }

    static Problem badRecords(HistoryConfig history) {
        return Problem.stop(
                history.name() + ": this run met bad records. To list them: annals dead-letters " + history.name());
    }
}
