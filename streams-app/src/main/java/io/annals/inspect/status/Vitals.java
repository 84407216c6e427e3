package io.annals.inspect.status;

import io.annals.engine.stream.RunningStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A history's state and timings, which only the process that runs it knows. For many threads. */
public final class Vitals {
    public enum State {
        WAITING,
        STARTING,
        RUNNING,
        AMENDING,
        STOPPED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final Duration WAKING = Duration.ofSeconds(15);

    private final LongAdder tableCommits = new LongAdder();
    private final LongAdder tableCommitNanos = new LongAdder();
    private volatile State state = State.WAITING;
    private volatile @Nullable String stopReason;
    private volatile @Nullable RunningStream streams;
    private volatile @Nullable Instant restingSince;
    private volatile Instant idleAsOf = Instant.MIN;
    private volatile LakeStatus.@Nullable Sight lake;
    private volatile boolean isLakeWell = true;

    /** A history that wakes for a change has not stopped running meanwhile, unless that takes long. */
    public State state() {
        return (state == State.WAITING || state == State.STARTING)
                        && idleAsOf.plus(WAKING).isAfter(Instant.now())
                ? State.RUNNING
                : state;
    }

    /** Notes that it rests since this time; null once it no longer does. */
    public void restSince(@Nullable Instant since) {
        restingSince = since;
        stillIdle();
    }

    /** Notes that nothing has come for it. */
    public void stillIdle() {
        idleAsOf = Instant.now();
    }

    /** Returns the time as of which a reading that was taken at this time still holds. */
    Instant confirm(Instant read) {
        Instant since = restingSince;
        return since != null && read.isAfter(since) && idleAsOf.isAfter(read) ? idleAsOf : read;
    }

    /** Notes the problem that stops it. */
    public void stopsFor(String reason) {
        stopReason = reason;
    }

    /** Null unless it has stopped for a problem. */
    public @Nullable String stopReason() {
        return state == State.STOPPED ? stopReason : null;
    }

    public void enter(State next) {
        state = next;
    }

    /** Reports on this stream from now on; null while the history has none. */
    public void watch(@Nullable RunningStream running) {
        streams = running;
    }

    public long recordsToRestore() {
        return Optional.ofNullable(streams)
                .map(running -> running.restoration().left())
                .orElse(0L);
    }

    /** The mean of the last half minute or so; NaN if there were none. */
    public double topicCommitSeconds() {
        return Optional.ofNullable(streams).map(RunningStream::commitSeconds).orElse(Double.NaN);
    }

    public void tableCommitted(long nanos) {
        tableCommits.increment();
        tableCommitNanos.add(nanos);
    }

    public long tableCommits() {
        return tableCommits.sum();
    }

    public long tableCommitNanos() {
        return tableCommitNanos.sum();
    }

    public void lakeIs(LakeStatus.Sight sight) {
        lake = sight;
        isLakeWell = true;
    }

    public void lakeHasFailed() {
        isLakeWell = false;
    }

    Optional<LakeStatus.Sight> lake() {
        return Optional.ofNullable(lake);
    }

    boolean isLakeWell() {
        return isLakeWell;
    }
}
