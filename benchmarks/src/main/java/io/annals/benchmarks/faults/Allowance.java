package io.annals.benchmarks.faults;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * How a history may differ from the audit table.
 *
 * @param erased the keys of which it must have nothing
 * @param pruned it must have no version that ended before this
 * @param began its first snapshot was taken before this, so that any later read is a correction
 * @param gaps when changes may be lost
 * @param mends when rows may be restated, or dated late
 * @param stopped changes from this time on may be waiting, because it has stopped; null if it has caught up
 */
record Allowance(
        Set<Integer> erased,
        Instant pruned,
        Instant began,
        List<Period> gaps,
        List<Period> mends,
        @Nullable Instant stopped) {
    record Period(Instant from, Instant to) {}

    /** Returns it with what these incidents of the history cover. None reaches beyond the round in which it was noted, whatever it says. */
    Allowance with(List<Incident> incidents, List<Round> rounds) {
        List<Period> lost = new ArrayList<>(gaps);
        List<Period> mended = new ArrayList<>(mends);
        for (Round round : rounds) {
            for (Incident incident : incidents) {
                if (round.has(incident.at()) && incident.tellsOfMend()) {
                    mended.add(new Period(round.from(), round.to()));
                }
                if (round.has(incident.at()) && incident.kind().equals("gap")) {
                    lost.add(new Period(
                            ObjectUtils.max(round.from(), incident.from()),
                            ObjectUtils.min(round.to(), incident.to())));
                }
            }
        }
        return new Allowance(erased, pruned, began, lost, mended, stopped);
    }
}
