package io.annals.engine.amend.kinds;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.LastRow;
import io.annals.history.model.Truncates;
import io.annals.history.rebuild.KeyRebuilder;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rebuild.ReplayLog;
import io.annals.history.rules.Rules;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.state.KeyStateCodec;
import io.annals.state.Scratch;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds, for each change of a key in a replay, the row that the old key had, which gives the values that the change lacks. */
final class OldKeyRows {
    private final Workspace workspace;
    private final Scratch scratch;
    private final KeyStateCodec codec;
    private final KeptVersions kept;
    private final Rules rules;
    private final ReplayLog log;
    private long revisions;

    /** The log must count no event, since each is met again when its key is decided. */
    OldKeyRows(Workspace workspace, KeptVersions kept, Rules rules, ReplayLog log) {
        this.workspace = workspace;
        this.kept = kept;
        this.rules = rules;
        this.log = log;
        scratch = workspace.scratch();
        codec = workspace.sorter().codec().states();
    }

    @Nullable
    LastRow of(Event.Change change) {
        // A backfill has given its changes all that the old key had.
        if (!(change.origin() instanceof Origin.Logged logged)) {
            return null;
        }
        byte[] stored = scratch.get(Scratch.Space.OLD_KEY_ROWS, Scratch.numbers(logged.partition(), logged.offset()));
        return stored == null ? null : lastRow(stored);
    }

    private @Nullable LastRow lastRow(byte[] state) {
        return state.length == 0 ? null : codec.decode(state).lastRow();
    }

    /** How often {@link #find} has found another row for a change than it had before. */
    long revisions() {
        return revisions;
    }

    /** Goes in the topic's order, since a key that gives values may have taken them from another. */
    void find() {
        scratch.forEach(Scratch.Space.MOVES, (place, oldKey) -> {
            workspace.services().shutdown().throwIfRequested();
            KeyData data = workspace.sorter().get(new Key(new String(oldKey, UTF_8)));
            KeyState state = stateBefore(data, Math.toIntExact(place[0]), place[1]);
            byte[] found = state == null ? new byte[0] : codec.encode(state);
            byte[] before = scratch.get(Scratch.Space.OLD_KEY_ROWS, Scratch.numbers(place));
            revisions += before == null || Objects.equals(lastRow(before), lastRow(found)) ? 0 : 1;
            scratch.put(Scratch.Space.OLD_KEY_ROWS, Scratch.numbers(place), found);
        });
    }

    /** The key's state just before an offset, as that partition's task would have known it. */
    private @Nullable KeyState stateBefore(KeyData data, int partition, long offset) {
        Predicate<Origin> earlier = origin ->
                origin instanceof Origin.Logged logged && logged.partition() == partition && logged.offset() < offset;
        List<Event.Located> events = data.events().stream()
                .map(KeyData.SortedEvent::event)
                .filter(event -> earlier.test(event.origin()))
                .toList();
        if (events.isEmpty() && workspace.input().partitions() > 1) {
            return null;
        }
        Instant moved = data.events().stream()
                .map(KeyData.SortedEvent::event)
                .filter(event -> event instanceof Event.Change
                        && event.origin() instanceof Origin.Logged logged
                        && logged.partition() == partition
                        && logged.offset() <= offset)
                .map(event -> event.origin().time())
                .reduce((one, next) -> next)
                .orElse(Instant.MAX);
        Predicate<Origin> counts = origin -> origin.isCorrection()
                ? !origin.time().isAfter(moved)
                : earlier.test(origin) || !Objects.equals(origin.partition(), partition);
        KeyRecord current = workspace.current(data);
        List<Version> versions = kept.versions(data, current.versions(), new Report("", ""));
        boolean hasLaterRows = data.events().stream()
                .anyMatch(each ->
                        !each.event().deletes() && !earlier.test(each.event().origin()));
        KeyRecord before = new KeyRecord(versions, current.state(), current.retained());
        return KeyRebuilder.of(rules, data.key(), before, Truncates.NONE).stateAfter(log, events, counts, hasLaterRows);
    }
}
