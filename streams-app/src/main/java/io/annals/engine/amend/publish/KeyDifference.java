package io.annals.engine.amend.publish;

import io.annals.engine.amend.read.KeyData;
import io.annals.history.model.KeyState;
import io.annals.history.model.Timeline;
import io.annals.history.rebuild.KeyRecord;
import io.annals.schema.Row;
import io.annals.schema.Values;
import io.annals.schema.Version;
import io.annals.schema.table.Action;
import io.annals.schema.table.TableFormat;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What turns a key as it is into what an amendment has decided.
 *
 * @param removed the ids of the versions that go
 * @param renamed the versions that stay as they are, and are sent again because the history's columns get new names
 */
public record KeyDifference(
        KeyData data,
        KeyRecord before,
        Decision decision,
        List<Version> added,
        List<Version> changed,
        List<String> removed,
        List<Version> renamed) {
    public static KeyDifference between(
            KeyData data, KeyRecord before, Decision decision, TableFormat format, boolean renames) {
        Map<String, Integer> places = new LinkedHashMap<>();
        before.versions().forEach(version -> places.put(version.id(), places.size()));
        List<Version> added = new ArrayList<>();
        List<Version> changed = new ArrayList<>();
        List<Version> renamed = new ArrayList<>();
        for (Version version : decision.after().versions()) {
            Integer place = places.remove(version.id());
            if (place == null) {
                added.add(version);
            } else if (!version.equals(before.versions().get(place))
                    && !same(
                            renames
                                    ? format.row(before.versions().get(place)).row()
                                    : data.rows().get(place).row(),
                            format.row(version).row())) {
                changed.add(version);
            } else if (renames) {
                renamed.add(version);
            }
        }
        return new KeyDifference(data, before, decision, added, changed, List.copyOf(places.keySet()), renamed);
    }

    /** Compares rows as a table would hold them, where a column that a row lacks is NULL. */
    private static boolean same(Row one, Row other) {
        if (one.equals(other)) {
            return true;
        }
        return Stream.concat(one.layout().columns().stream(), other.layout().columns().stream())
                .allMatch(column -> Values.same(one.value(column.name()), other.value(column.name())));
    }

    /** Returns what the record of a changed version says that it does. */
    Action action(Version version) {
        boolean onlyCloses = !decision.copiesClosed()
                && before.state() != null
                && !before.state().timeline().overwritten()
                && before.versions().contains(version.closedAt(null));
        return onlyCloses ? Action.CLOSE : Action.REVISE;
    }

    int unchanged() {
        return decision.after().versions().size() - added.size() - changed.size();
    }

    /** The decided state, with what the stored one knows about the records that the history topic has. */
    @Nullable
    KeyState stateToStore(TableFormat format) {
        KeyState stored = before.state();
        KeyState state = decision.after().state();
        if (state == null) {
            return null;
        }
        Timeline timeline = state.timeline();
        Version open = timeline.open();
        // Compaction may remove the record that revises the open version, so the one that closes it must revise it too.
        boolean overwritten = open != null
                && (timeline.overwritten()
                        || Stream.concat(changed.stream(), renamed.stream())
                                .anyMatch(revised -> revised.id().equals(open.id()))
                        || (stored != null && stored.timeline().overwritten()));
        if (stored != null && stored.retained() != null && state.retained() != null) {
            state = state.with(state.retained().withHomes(stored.retained().homes()));
        }
        Version storedOpen = stored == null ? null : stored.timeline().open();
        // Else a backfill would write every key's state, and each copy restore it, for what no row shows.
        if (open != null && storedOpen != null && mayStandFor(storedOpen, open, format)) {
            timeline = new Timeline(storedOpen, timeline.boundary(), timeline.openedAtBoundary(), overwritten);
        }
        int truncates = stored == null || decision.partition() == null ? 0 : stored.truncates();
        return state.with(timeline.withOverwritten(overwritten)).offered(Math.min(truncates, decision.truncates()));
    }

    /** Whether the two give the same row, and the stored one knows nothing that has become untrue. */
    private static boolean mayStandFor(Version stored, Version decided, TableFormat format) {
        // In valid time, the state has no recorded times to make a row from.
        return !format.layout(decided.row().layout()).byValidTime()
                && stored.origin().topicPosition().equals(decided.origin().topicPosition())
                && stored.unknownColumns().equals(decided.unknownColumns())
                && (stored.changedColumns() == null || stored.changedColumns().equals(decided.changedColumns()))
                && stored.row().equals(decided.row())
                && format.row(stored).row().equals(format.row(decided).row());
    }
}
