package io.annals.status;

import static java.util.stream.Collectors.toMap;

import io.annals.amend.Site;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.state.Sweep;
import io.annals.topology.HistoryNames;
import io.annals.topology.StoredProgress;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/** Follows a history's progress, and says how far its topic is complete. For one thread. */
final class Completeness {
    /**
     * What holds for a table once it has the history topic up to these ends.
     *
     * @param through null if nothing can be said
     */
    record Sample(@Nullable Instant through, boolean caughtUp, Map<Integer, Long> outputEnds) {}

    private final Site site;
    private final Cluster cluster;
    private final HistoryNames names;
    private final Backlog unread;
    private final StoredProgress stored = StoredProgress.empty();
    private final Map<Integer, Long> next = new HashMap<>();
    private Map<Integer, Long> earlierEnds = Map.of();
    private @Nullable Instant earlierTime;

    Completeness(Site site, HistoryNames names) {
        this.site = site;
        this.names = names;
        cluster = site.cluster();
        unread = new Backlog(cluster);
    }

    StoredProgress stored() {
        return stored;
    }

    Sample sample(Topic output) {
        Topic input = cluster.find(names.history().topic()).orElse(null);
        Map<Integer, Long> ends = input == null ? Map.of() : cluster.ends(input);
        // Before the progress, which says whether a task has halted and let them run on.
        Map<Integer, OffsetAndMetadata> committed =
                input == null ? Map.of() : cluster.committed(names.applicationId(), input);
        site.follow(names.progressChangelog(), next, stored::take);
        if (input == null
                || stored.progress().size() != input.partitions()
                || stored.bindings().values().stream()
                        .anyMatch(binding -> !binding.inputTopicId().equals(input.id()))) {
            return new Sample(null, false, Map.of());
        }
        Set<Integer> behind = unread.partitions(
                input,
                stored.progress().keySet().stream()
                        .collect(toMap(
                                partition -> partition,
                                partition -> stored.nextOffset(partition, committed.get(partition)))),
                ends);
        boolean swept = stored.sweeps().values().stream().allMatch(Sweep::isDone);
        Instant through = !swept
                ? null
                : behind.isEmpty() && ends.equals(earlierEnds)
                        ? stored.latestTime().orElse(null)
                        : throughWhileBusy(behind);
        earlierEnds = ends;
        earlierTime = stored.progress().values().stream()
                .flatMap(progress -> Stream.ofNullable(progress.times().streamed()))
                .max(Comparator.naturalOrder())
                .orElse(null);
        return new Sample(through, swept && behind.isEmpty(), cluster.ends(output));
    }

    /** One partition's records can overtake another's, so an empty one vouches only for the time of the sample before. */
    private @Nullable Instant throughWhileBusy(Set<Integer> behind) {
        Instant through = earlierTime;
        for (int partition : behind) {
            Instant own = stored.times(partition).streamed();
            through = through == null || own == null ? null : Collections.min(List.of(through, own));
        }
        return through;
    }
}
