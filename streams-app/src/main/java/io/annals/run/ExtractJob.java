package io.annals.run;

import static java.util.Objects.requireNonNull;

import io.annals.base.Background;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Failure;
import io.annals.deployment.Outages;
import io.annals.deployment.Services;
import io.annals.deployment.Turn;
import io.annals.deployment.source.ExtractNotes;
import io.annals.input.ExtractSettings;
import io.annals.input.extract.Difference;
import io.annals.kafka.Refusals;
import io.annals.source.extract.Extractor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Runs one history's query when it is due. The control topic has the time of the last one, so all copies of run keep one schedule. */
final class ExtractJob {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(10);
    /** How long after a failure it tries again to finish an extract that was cut off. */
    private static final Duration RETRY = Duration.ofMinutes(1);

    private static final Duration TICK = Duration.ofMillis(500);

    /**
     * What the jobs of one process share.
     *
     * @param turns so that few read a whole table at once
     * @param isOnce whether each takes one extract now, and ends
     * @param accepts whether that one may be empty, lack a column or delete too many keys
     */
    record Shared(Services services, Semaphore turns, boolean isOnce, boolean accepts) {}

    private final Services services;
    private final HistoryConfig history;
    private final Shared shared;
    private final ExtractSettings.@Nullable Query query;
    private final ExtractNotes notes;
    private final Instant started = Instant.now();
    private final CompletableFuture<Integer> status;

    /** The last try of this process. It is not in the control topic if it failed before it had its turn. */
    private Instant tried = Instant.MIN;

    private Instant failed = Instant.MIN;

    /** Starts the job on a thread of its own. */
    ExtractJob(Shared shared, HistoryConfig history) {
        this.shared = shared;
        this.history = history;
        services = shared.services.about(history);
        query = requireNonNull(history.input().extract()).query();
        notes = new ExtractNotes(services.control().log(), history.id());
        status = Background.start("extract-" + history.id().kafkaName(), this::run);
    }

    private int run() {
        Outages outages = new Outages(services, services.shutdown(), Failure.KAFKA_DOWN, Failure.FENCED);
        int worst = 0;
        do {
            try {
                outages.retry(this::takeIfDue);
            } catch (RuntimeException failure) {
                if (!services.shutdown().isRequested()) {
                    Problem problem = Refusals.explain(history.name() + ": no extract was taken", failure);
                    shared.services.messages().report(problem);
                    tried = Instant.now();
                    failed = tried;
                    worst = shared.isOnce ? problem.exitCode() : 0;
                }
            }
        } while (!shared.isOnce && !services.shutdown().await(pause()));
        return worst;
    }

    private Duration pause() {
        Duration tick = TICK.multipliedBy(services.budget().idleFactor());
        return query == null || tried.equals(Instant.MIN)
                ? tick
                : ObjectUtils.median(
                        Duration.ofMillis(10), tick, Duration.between(Instant.now(), tried.plus(query.every())));
    }

    private boolean takeIfDue() {
        // The history cannot read past the open transaction of a process that was killed.
        if (shared.isOnce || Turn.isTaken(services, history.id(), Control.Work.EXTRACT)) {
            Turn.awaitNone(shared.isOnce ? services : services.silent(), services.names(history), Control.Work.EXTRACT);
        }
        boolean mustFinish = notes.isUnfinished() && failed.plus(RETRY).isBefore(Instant.now());
        if (!mustFinish && !isDue(notes)) {
            return false;
        }
        shared.turns.acquireUninterruptibly();
        try (Extractor extractor =
                new Extractor(services, history, new Extractor.Options("run", false, shared.accepts))) {
            if (isDue(extractor.notes())) {
                Difference.Counts counts = extractor.query();
                if (counts.unchanged() < counts.rows() || counts.deleted() > 0 || tried.equals(Instant.MIN)) {
                    services.messages().say(counts.toString());
                }
                tried = counts.at();
            }
            return true;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } finally {
            shared.turns.release();
        }
    }

    /** A start does not wait after a failure, since the config may have been mended. */
    private boolean isDue(ExtractNotes known) {
        if (query == null) {
            return false;
        }
        Instant last = ObjectUtils.max(tried, known.lastTry().orElse(Instant.MIN));
        return shared.isOnce
                || (known.refusal().isPresent() && last.isBefore(started))
                || last.isBefore(Instant.now().minus(query.every()));
    }

    /** Whether a job that runs once has written all that it will. */
    boolean isDone() {
        return status.isDone();
    }

    /** Returns the exit status, once a stop has been requested. A database that does not answer is not waited for. */
    int finish() {
        return status.completeOnTimeout(0, TIME_TO_STOP.toSeconds(), TimeUnit.SECONDS)
                .join();
    }
}
