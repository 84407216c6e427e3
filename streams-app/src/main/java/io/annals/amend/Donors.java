package io.annals.amend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.config.HistoryConfig;
import io.annals.history.Amended;
import io.annals.history.Event;
import io.annals.history.Key;
import io.annals.history.KeyState;
import io.annals.history.LastRow;
import io.annals.history.Rebuild;
import io.annals.history.Resort;
import io.annals.history.Rules;
import io.annals.history.Truncates;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.state.Scratch;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds, for each change of a key in a replay, the row that the old key had, which gives the values that the change lacks. */
final class Donors {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final Basis basis;
    private final Rules rules;
    private final Rebuild.Log log;

    /** The log must count no event, since each is met again when its key is decided. */
    Donors(Workspace workspace, Basis basis, Rules rules, Rebuild.Log log) {
        this.workspace = workspace;
        this.basis = basis;
        this.rules = rules;
        this.log = log;
        history = workspace.history();
    }

    @Nullable
    LastRow of(Event.Change change) {
        // A backfill has given its changes all that the old key had.
        if (change.origin().imported()) {
            return null;
        }
        byte[] stored = workspace
                .scratch()
                .get(
                        Scratch.Space.DONORS,
                        Scratch.numbers(
                                requireNonNull(change.origin().partition()),
                                requireNonNull(change.origin().offset())));
        return stored == null
                ? null
                : workspace.folders().codec().states().decode(stored).lastRow();
    }

    /** In the topic's order, since a key that gives values may have taken them from another. */
    void find() {
        try (Scratch.Cursor moves = workspace.scratch().scan(Scratch.Space.MOVES, new byte[0])) {
            while (moves.hasNext()) {
                workspace.site().shutdown().throwIfRequested();
                byte[] place = moves.name();
                ByteBuffer numbers = ByteBuffer.wrap(place);
                KeyState donor = stateBefore(
                        workspace.folders().get(new Key(new String(moves.take(), UTF_8))),
                        Math.toIntExact(numbers.getLong()),
                        numbers.getLong());
                workspace
                        .scratch()
                        .put(
                                Scratch.Space.DONORS,
                                place,
                                donor == null
                                        ? null
                                        : workspace.folders().codec().states().encode(donor));
            }
        }
    }

    /** A partition's task knows only its own keys. */
    private @Nullable KeyState stateBefore(Folder folder, int partition, long offset) {
        Predicate<Origin> earlier = origin ->
                Objects.equals(origin.partition(), partition) && requireNonNullElse(origin.offset(), 0L) < offset;
        List<Event.Located> events = folder.events().stream()
                .map(Folder.Filed::event)
                .filter(event -> earlier.test(event.origin()))
                .toList();
        if (events.isEmpty() && workspace.input().partitions() > 1) {
            return null;
        }
        Instant moved = folder.events().stream()
                .map(Folder.Filed::event)
                .filter(event -> event instanceof Event.Change
                        && Objects.equals(event.origin().partition(), partition)
                        && requireNonNull(event.origin().offset()) <= offset)
                .map(event -> event.origin().time())
                .reduce((one, next) -> next)
                .orElse(Instant.MAX);
        Predicate<Origin> counts = origin -> origin.isCorrection()
                ? !origin.time().isAfter(moved)
                : earlier.test(origin) || origin.imported() || !Objects.equals(origin.partition(), partition);
        Amended current = workspace.keys().current(folder, workspace.versions(folder));
        if (history.byValidTime()) {
            return new Resort(rules, folder.key(), current, Truncates.NONE).stateAfter(log, events, counts);
        }
        List<Version> versions =
                basis.versions(folder, current.versions(), new Report(history.name(), "", true)).stream()
                        .filter(version -> counts.test(version.origin()))
                        .toList();
        boolean hasLaterRows = folder.events().stream()
                .anyMatch(filed ->
                        !filed.event().deletes() && !earlier.test(filed.event().origin()));
        return new Rebuild(rules, log, folder.key(), versions, hasLaterRows ? null : current.state(), events)
                .run(null)
                .state();
    }
}
