package io.annals.inspect.status;

import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.recovery.Checkpoint;
import io.annals.deployment.source.Following;
import io.annals.input.extract.Extract;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import io.annals.state.Sweep;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Works out the source's time up to which a history's topic has every change. For one thread. */
final class Completeness {
    /**
     * What is true of the table once it has loaded the history topic up to {@code outputEnds}.
     *
     * @param through the source's time up to which it has every change; null if that is not known
     */
    record Sample(
            @Nullable Instant through,
            boolean caughtUp,
            Map<Integer, Long> outputEnds,
            @Nullable Checkpoint checkpoint) {}

    private final Services services;
    private final Topics topics;
    private final HistoryConfig history;
    private final FollowedProgress followed;
    private final Backlog unread;
    private Map<Integer, Long> earlierEnds = Map.of();
    private @Nullable Instant earlierTime;
    private @Nullable Following following;

    /** The oldest checkpoint that the history has yet to reach. Under load, it never reaches the newest one. */
    private @Nullable Checkpoint awaited;

    Completeness(Services services, HistoryConfig history) {
        this.services = services;
        this.history = history;
        followed = new FollowedProgress(services, history);
        topics = services.cluster().topics();
        unread = new Backlog(services.cluster());
    }

    StoredProgress stored() {
        return followed.stored();
    }

    /** As of the last sample. */
    Following following() {
        return requireNonNull(following);
    }

    Sample sample(Topic output) {
        // Read first: capture says how far it has come only once Kafka has all before.
        following = Following.read(services, history);
        Topic input = topics.find(following.asStored().input().topic()).orElse(null);
        Map<Integer, Long> ends = input == null ? Map.of() : topics.ends(input);
        Map<Integer, Long> next = followed.catchUp(input);
        if (input == null || next.size() != input.partitions()) {
            return new Sample(null, false, Map.of(), null);
        }
        Set<Integer> behind = unread.of(input, next, ends).keySet();
        boolean swept = stored().sweeps().values().stream().allMatch(Sweep::isDone);
        boolean idle = behind.isEmpty() && ends.equals(earlierEnds);
        Instant through = idle ? stored().latestTime().orElse(null) : throughWhileBusy(behind);
        if (history.input().source().captured()) {
            Instant delivered = following.delivered().orElse(null);
            through = behind.isEmpty() || delivered == null
                    ? delivered
                    : through == null ? null : ObjectUtils.min(through, delivered);
        }
        if (history.input().isExtracted()) {
            // All of an extract's changes have its time, so those that are applied do not show that the rest is.
            through = behind.isEmpty() ? following.extract().map(Extract::at).orElse(null) : null;
        }
        earlierEnds = ends;
        earlierTime = stored().progress().values().stream()
                .flatMap(progress -> Stream.ofNullable(progress.times().streamed()))
                .max(Comparator.naturalOrder())
                .orElse(null);
        boolean sound = swept && following.hasTodaysNames() && !following.isInDoubt();
        // Without capture's position it would replace one that has it.
        boolean isPlaced =
                !history.input().source().captured() || following.delivered().isPresent();
        Checkpoint newest = !sound || !isPlaced
                ? null
                : new Checkpoint(
                        Instant.now(),
                        input.id(),
                        ends,
                        Map.of(),
                        stored().hasUnquotedIds(),
                        following.sourcePoint().orElse(null));
        Checkpoint reached = behind.isEmpty() && newest != null
                ? newest
                : swept && hasReached(awaited, input, next, behind) ? awaited : null;
        if (reached != null || awaited == null) {
            awaited = newest;
        }
        return new Sample(
                sound ? through : null,
                sound && behind.isEmpty() && following.refusal().isEmpty() && !following.hasPartOfExtract(),
                topics.ends(output),
                reached);
    }

    private static boolean hasReached(
            @Nullable Checkpoint checkpoint, Topic input, Map<Integer, Long> next, Set<Integer> behind) {
        return checkpoint != null
                && checkpoint.inputTopicId().equals(input.id())
                && behind.stream()
                        .allMatch(partition -> next.getOrDefault(partition, 0L)
                                >= checkpoint.read().getOrDefault(partition, 0L));
    }

    /**
     * One partition's records can overtake another's. So a partition in which nothing waits is known to be complete
     * only up to the latest time of the sample before.
     */
    private @Nullable Instant throughWhileBusy(Set<Integer> behind) {
        Instant through = earlierTime;
        for (int partition : behind) {
            Instant own = stored().times(partition).streamed();
            through = through == null || own == null ? null : Collections.min(List.of(through, own));
        }
        return through;
    }
}
