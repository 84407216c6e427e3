package io.annals.history;

import static java.util.Objects.requireNonNullElse;

import io.annals.history.Event.Change;
import io.annals.history.Event.Claim;
import io.annals.history.Settings.HardDeletes;
import io.annals.history.Settings.StaleUpdatedAt;
import io.annals.history.Settings.Strategy;
import io.annals.history.Settings.UntrackedChanges;
import io.annals.schema.Action;
import io.annals.schema.Operation;
import io.annals.schema.Origin;
import io.annals.schema.Row;
import io.annals.schema.Version;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One key while one record is applied to it: starts from its stored state, and collects what is to be written. */
final class KeyHistory {
    private static final Duration TOLERATED_CLOCK_SKEW = Duration.ofMinutes(5);

    private final Settings settings;
    private final Function<Row, Tracking> tracking;
    private final List<Write> writes;
    private final Set<Note> notes;
    private final int truncates;
    private Timeline timeline;
    private @Nullable LastRow lastRow;
    private Marks marks;
    private boolean afterDelete;
    private @Nullable Owner owner;

    KeyHistory(
            Settings settings,
            Function<Row, Tracking> tracking,
            KeyState state,
            Truncates truncates,
            List<Write> writes,
            Set<Note> notes) {
        this.settings = settings;
        this.tracking = tracking;
        this.writes = writes;
        this.notes = notes;
        this.truncates = truncates.count();
        timeline = state.timeline();
        lastRow = state.lastRow();
        marks = state.marks();
        afterDelete = state.afterDelete();
        // A truncate frees the key for another row, also when the history ignores it.
        owner = state.owner() != null && lastRow != null && truncates.anyAfter(lastRow.time()) ? null : state.owner();
        truncates.after(state.truncates()).forEach(this::truncate);
    }

    KeyState state() {
        return new KeyState(timeline, lastRow, marks, afterDelete, owner, truncates);
    }

    /** @param donor the row that values left out by the source come from */
    Outcome apply(Change change, @Nullable LastRow donor) {
        afterDelete = change.operation() == Operation.DELETE;
        if (marks.cover(change.operation(), change.position(), change.time()) && !isReadTwice(change)) {
            return Outcome.RESENT;
        }
        if (!admits(change)) {
            return Outcome.DEAD_LETTER;
        }
        marks = marks.advance(change.operation(), change.position(), change.time());
        return afterDelete ? applyDelete(change) : applyRow(change, donor);
    }

    /** Debezium follows a delete with a null record. One that comes alone is all that compaction left of a delete. */
    Outcome apply(Event.NullRecord record) {
        boolean expected = afterDelete;
        afterDelete = false;
        if (expected || timeline.live() == null) {
            return Outcome.UNCHANGED;
        }
        marks = Marks.NONE;
        return delete(Operation.DELETE, record.key(), record.origin());
    }

    private void truncate(Event.Truncate truncate) {
        Version live = timeline.live();
        Instant time = truncate.origin().time();
        if (live != null && !marks.cover(Operation.TRUNCATE, truncate.position(), time)) {
            marks = marks.advance(Operation.TRUNCATE, truncate.position(), time);
            delete(Operation.TRUNCATE, live.row(), truncate.origin());
        }
    }

    /** In a table with no key, a second read from one snapshot is a second row. */
    private boolean isReadTwice(Change change) {
        return change.claim() != null
                && change.operation() == Operation.READ
                && lastRow != null
                && lastRow.time().equals(change.time())
                && (!change.claim().certain()
                        || (owner != null && owner.hash() != change.claim().after()));
    }

    /** Whether the change is about the source row that holds the key. Two rows must not be merged into one history. */
    private boolean admits(Change change) {
        Claim claim = change.claim();
        if (claim == null) {
            return true;
        }
        if (timeline.live() == null || owner == null) {
            owner = new Owner(claim.after(), false);
            // Without a full before image, a delete names a made-up key.
            return change.operation() != Operation.DELETE || timeline.boundary() != null;
        }
        boolean another = claim.certain()
                ? claim.before() != owner.hash()
                : change.operation() == Operation.INSERT
                        || isReadTwice(change)
                        || (owner.contested() && claim.before() != owner.hash());
        // Under hard_deletes: ignore, a key stays live after its row has gone, and the next row may take it.
        boolean released = change.operation() == Operation.DELETE && !another;
        owner = released ? null : another ? new Owner(owner.hash(), true) : new Owner(claim.after(), owner.contested());
        return !another;
    }

    private Outcome applyDelete(Change change) {
        // Rows that swap keys under a deferred constraint: this deletes the row that had the key, which is closed.
        if (change.move() != null
                && lastRow != null
                && lastRow.displacing()
                && lastRow.time().equals(change.time())) {
            lastRow = new LastRow(lastRow.row(), lastRow.time(), lastRow.unknownColumns(), false);
            return Outcome.UNCHANGED;
        }
        return delete(Operation.DELETE, change.row(), change.origin());
    }

    private Outcome delete(Operation operation, Row key, Origin origin) {
        Version live = timeline.live();
        boolean unseen = timeline.boundary() == null;
        if (settings.hardDeletes() == HardDeletes.IGNORE
                || (unseen && settings.hardDeletes() == HardDeletes.INVALIDATE)) {
            return Outcome.IGNORED;
        }
        if (live == null && !unseen) {
            return Outcome.UNCHANGED;
        }
        Instant at = timeline.raise(origin.time());
        int seq = timeline.seqAt(at);
        if (settings.hardDeletes() == HardDeletes.INVALIDATE) {
            close(at);
        } else if (live == null) {
            open(new Version(
                    VersionIds.of(key, at, seq), Rows.keyOnly(key), at, null, seq, operation, origin, null, List.of()));
        } else {
            open(new Version(
                    VersionIds.after(live.id(), at),
                    live.row(),
                    at,
                    null,
                    seq,
                    operation,
                    origin,
                    null,
                    live.unknownColumns()));
        }
        return Outcome.DELETED;
    }

    private Outcome applyRow(Change change, @Nullable LastRow donor) {
        LastRow previous = lastRow;
        LastRow current = complete(change, donor);
        lastRow = current;
        Row row = current.row();
        Tracking columns = tracking.apply(row);
        if (columns.isSoftDeleted(row)) {
            return delete(Operation.DELETE, row, change.origin());
        }

        Instant updatedAt = columns.updatedAt(row);
        Instant previousUpdatedAt =
                previous == null ? null : tracking.apply(previous.row()).updatedAt(previous.row());
        Instant trusted = isTrusted(updatedAt, previousUpdatedAt, change.time()) ? updatedAt : null;
        if (trusted == null && settings.updatedAt() != null) {
            notes.add(Note.UNTRUSTED_UPDATED_AT);
        }

        Version live = timeline.live();
        if (live == null) {
            return openRow(change, current, trusted, null);
        }
        boolean byTimestamp = settings.strategy() == Strategy.TIMESTAMP;
        if (byTimestamp
                && trusted == null
                && settings.staleUpdatedAt() == StaleUpdatedAt.IGNORE
                && previous != null
                && !previous.time().equals(change.time())
                && (updatedAt == null || (previousUpdatedAt != null && !updatedAt.isAfter(previousUpdatedAt)))) {
            return Outcome.IGNORED;
        }
        BitSet differences = Rows.differences(live.row(), row, change.inferred());
        if ((byTimestamp && trusted != null) || columns.tracksAny(differences)) {
            return openRow(change, current, trusted, differences);
        }
        if (differences.isEmpty() || settings.untrackedChanges() == UntrackedChanges.IGNORE) {
            return Outcome.UNCHANGED;
        }
        Version overwritten = live.withRow(Rows.overwrite(live.row(), row), current.unknownColumns());
        writes.add(new Write(Action.REVISE, overwritten));
        timeline = new Timeline(overwritten, timeline.boundary(), timeline.openedAtBoundary(), true);
        return Outcome.OVERWRITTEN;
    }

    private LastRow complete(Change change, @Nullable LastRow donor) {
        Row row = change.row();
        List<String> unknown = change.unavailable();
        if (donor != null && !unknown.isEmpty()) {
            row = Rows.fill(row, unknown, donor.row());
            // A value that was left out is never NULL, so a NULL in the donor is not it.
            unknown = unknown.stream()
                    .filter(name -> donor.row().value(name) == null)
                    .toList();
        }
        if (!unknown.isEmpty()) {
            notes.add(Note.UNKNOWN_VALUE);
        }
        boolean displacing =
                change.move() != null && timeline.live() != null && settings.hardDeletes() != HardDeletes.IGNORE;
        return new LastRow(row, change.time(), unknown, displacing);
    }

    private boolean isTrusted(@Nullable Instant updatedAt, @Nullable Instant previous, Instant time) {
        return updatedAt != null
                && !updatedAt.equals(previous)
                && updatedAt.isAfter(requireNonNullElse(timeline.boundary(), Instant.MIN))
                && !updatedAt.isAfter(time.plus(TOLERATED_CLOCK_SKEW));
    }

    private Outcome openRow(Change change, LastRow current, @Nullable Instant trusted, @Nullable BitSet differences) {
        Instant first = settings.firstValidFrom();
        boolean backdated = first != null
                && change.operation() == Operation.READ
                && timeline.boundary() == null
                && first.isBefore(change.time());
        Instant from = timeline.raise(requireNonNullElse(backdated ? first : trusted, change.time()));
        int seq = timeline.seqAt(from);
        Row row = current.row();
        List<String> changed = differences != null && settings.listsChangedColumns()
                ? differences.stream().mapToObj(place -> Rows.name(row, place)).toList()
                : null;
        open(new Version(
                VersionIds.of(row, from, seq),
                row,
                from,
                null,
                seq,
                change.operation(),
                change.origin(),
                changed,
                current.unknownColumns()));
        return Outcome.NEW_VERSION;
    }

    private void open(Version version) {
        close(version.validFrom());
        writes.add(new Write(Action.OPEN, version));
        timeline = new Timeline(version, version.validFrom(), version.seq() + 1, false);
    }

    private void close(Instant at) {
        Version open = timeline.open();
        if (open != null) {
            // Compaction may remove an overwrite's own record, so the closing one must not pass for a plain close.
            writes.add(new Write(timeline.overwritten() ? Action.REVISE : Action.CLOSE, open.closedAt(at)));
        }
        timeline = new Timeline(null, at, timeline.seqAt(at), false);
    }
}
