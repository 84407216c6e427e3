package io.annals.benchmarks;

import io.annals.schema.Operation;
import java.time.Instant;

/**
 * A change to {@link Orders}.
 *
 * @param values picks the row's other values. A delete has those of the row that it ends.
 * @param validTime the row's updated_at
 */
record Change(long id, Operation operation, long values, Instant time, Instant validTime) {
    static Change update(long id, long values, Instant time, Instant validTime) {
        return new Change(id, Operation.UPDATE, values, time, validTime);
    }

    boolean deletes() {
        return operation == Operation.DELETE;
    }

    /** When its version starts. */
    Instant start() {
        return deletes() ? time : validTime;
    }
}
