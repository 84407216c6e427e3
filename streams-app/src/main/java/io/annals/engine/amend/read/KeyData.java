package io.annals.engine.amend.read;

import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.schema.table.TableRow;
import io.annals.state.KeyEntry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * All that an amendment has read about one key.
 *
 * @param rows those in the history topic
 * @param homes the partitions of the history topic that have rows of each version, by its id
 * @param otherRows those of the history that --from-history names, or of the table that is recovered
 * @param imported the versions in dbt's table
 * @param events the changes to apply
 * @param erased the changes that an erasure or a pruning covers, which must not be applied
 */
public record KeyData(
        Key key,
        List<TableRow> rows,
        Map<String, BitSet> homes,
        List<TableRow> otherRows,
        List<Version> imported,
        List<Stored> states,
        List<RetainedEntry> retained,
        List<SortedEvent> events,
        List<SortedEvent> erased) {
    /** The key's state or seed, as one partition of the changelog has it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared as a whole.
    public record Stored(KeyEntry kind, int partition, byte[] value) {}

    /** One retained change of the key, as the changelog has it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared as a whole.
    record RetainedEntry(int partition, byte[] name, byte[] value) {}

    /**
     * An event, with what else its record tells.
     *
     * @param hash the partitioner's hash of the Kafka key, or -1 if there is no such key
     * @param keyForm how the Kafka key is encoded, if there is a hash
     */
    public record SortedEvent(Event.Located event, int hash, int keyForm, Set<Trait> traits) {
        public static SortedEvent of(Event.Located event, Set<Trait> traits) {
            return new SortedEvent(event, -1, 0, traits);
        }
    }

    public enum Trait {
        REPLACED_CHARACTER,

        /** The delete that a change of key stands for. The record is counted once, with the new key. */
        OLD_KEY_DELETE,

        /** From a feed that does not say whether a row is new. */
        UNSTATED_OPERATION,

        /** The end of a row, which is a delete unless another row starts then. */
        ROW_END
    }

    KeyData(Key key) {
        this(key, list(), new HashMap<>(), list(), list(), list(), list(), list(), list());
    }

    private static <T> List<T> list() {
        return new ArrayList<>();
    }

    /** True of a key that has only rows which were withdrawn. */
    public boolean isEmpty() {
        return rows.isEmpty()
                && states.isEmpty()
                && events.isEmpty()
                && otherRows.isEmpty()
                && imported.isEmpty()
                && retained.isEmpty()
                && erased.isEmpty();
    }

    void leaveOut(Predicate<Origin> isErased) {
        otherRows.removeIf(row -> isErased.test(row.origin()));
        imported.removeIf(version -> isErased.test(version.origin()));
        events.stream().filter(each -> isErased.test(each.event().origin())).forEach(erased::add);
        events.removeIf(each -> isErased.test(each.event().origin()));
    }

    /**
     * Leaves out the changes that have made pruned versions, so that they count as expired. The change of the first version that is left goes with
     * them, since it cannot be applied again without those before it.
     */
    void leaveOutBefore(Instant prunedBefore, Predicate<Origin> isApplied) {
        Origin first = rows.stream()
                .min(Comparator.comparing(TableRow::validFrom).thenComparing(TableRow::seq))
                .map(TableRow::origin)
                .orElse(null);
        Predicate<Origin> isOld = origin -> isApplied.test(origin)
                && origin.time().isBefore(prunedBefore)
                && (first == null || !origin.time().isAfter(first.time()));
        if (!events.isEmpty()
                && (first == null
                        || !events.get(0).event().origin().topicPosition().equals(first.topicPosition()))) {
            List<SortedEvent> all = List.copyOf(events);
            events.clear();
            boolean afterOldDelete = false;
            for (SortedEvent each : all) {
                // A null record has only Kafka's time, so it goes with its delete.
                boolean goes = isOld.test(each.event().origin())
                        || (afterOldDelete && each.event() instanceof Event.NullRecord);
                (goes ? erased : events).add(each);
                afterOldDelete = goes && each.event().deletes();
            }
        }
    }

    /** The key's state. Empty if it has none, or only seeds because its partition is not known yet. */
    public Optional<Stored> ownState() {
        return states.stream().filter(state -> state.kind == KeyEntry.STATE).findAny();
    }
}
