package io.annals.benchmarks.faults;

import java.time.Instant;
import java.util.List;

/** Faults that have overlapped. The tables had caught up with the time {@code from}, and had again at {@code to}. */
record Round(List<Fault> faults, Instant from, Instant to) {
    boolean has(Instant time) {
        return !time.isBefore(from) && !time.isAfter(to);
    }

    /** Whether one of its faults accounts for an incident of that kind and time. */
    boolean explains(String incident, Instant at) {
        return has(at) && faults.stream().anyMatch(fault -> fault.explains(incident));
    }
}
