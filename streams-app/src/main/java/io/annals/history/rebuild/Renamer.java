package io.annals.history.rebuild;

import io.annals.history.model.Event;
import io.annals.history.model.KeyState;
import io.annals.history.model.LastRow;
import io.annals.history.model.RetainedChange;
import io.annals.history.model.RetainedId;
import io.annals.history.model.Timeline;
import io.annals.schema.Column;
import io.annals.schema.Layout;
import io.annals.schema.Row;
import io.annals.schema.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Gives the columns of stored rows their new names. No value changes, and no version. For many threads. */
public final class Renamer {
    private final UnaryOperator<List<String>> newNames;
    private final Map<Layout, Layout> layouts = new ConcurrentHashMap<>();

    /** The function gives the new names for all columns of one row, in their order. */
    public Renamer(UnaryOperator<List<String>> newNames) {
        this.newNames = newNames;
    }

    public Layout of(Layout layout) {
        return layouts.computeIfAbsent(layout, old -> {
            List<String> names = newNames.apply(old.names());
            List<Column> columns = IntStream.range(0, names.size())
                    .mapToObj(i -> new Column(names.get(i), old.type(i)))
                    .toList();
            return new Layout(
                    columns,
                    old.key().stream().map(name -> names.get(old.indexOf(name))).toList());
        });
    }

    public KeyRecord of(KeyRecord key) {
        Map<RetainedId, RetainedChange> retained = new HashMap<>(key.retained());
        retained.replaceAll((id, each) -> new RetainedChange(
                each.sortKey(),
                of(each.change()),
                each.timeline() == null ? null : of(each.timeline()),
                each.recordedFrom()));
        return new KeyRecord(
                key.versions().stream().map(this::of).toList(), key.state() == null ? null : of(key.state()), retained);
    }

    private KeyState of(KeyState state) {
        LastRow last = state.lastRow();
        return new KeyState(
                of(state.timeline()),
                last == null
                        ? null
                        : new LastRow(
                                of(last.row()),
                                last.time(),
                                of(last.unknownColumns(), last.row()),
                                last.displacing(),
                                last.table(),
                                last.filter()),
                state.marks(),
                state.afterDelete(),
                state.owner(),
                state.truncates(),
                state.retained());
    }

    private Timeline of(Timeline timeline) {
        return new Timeline(
                timeline.open() == null ? null : of(timeline.open()),
                timeline.boundary(),
                timeline.openedAtBoundary(),
                timeline.overwritten());
    }

    private Version of(Version version) {
        Row row = version.row();
        return version.withRow(of(row), of(version.unknownColumns(), row))
                .withChangedColumns(version.changedColumns() == null ? null : of(version.changedColumns(), row));
    }

    private Event.Change of(Event.Change change) {
        Event.Move move = change.move();
        return new Event.Change(
                change.operation(),
                of(change.row()),
                of(change.unavailable(), change.row()),
                change.sender(),
                change.origin(),
                change.position(),
                move == null || move.from() == null ? move : new Event.Move(of(move.from())),
                change.claim(),
                change.pin(),
                change.screening());
    }

    private Row of(Row row) {
        return new Row(of(row.layout()), row.copyOfValues(row.size()));
    }

    /** Renames some of a row's columns. */
    private List<String> of(List<String> names, Row row) {
        Layout old = row.layout();
        return names.stream()
                .map(name -> old.indexOf(name) < 0
                        ? name
                        : of(old).columns().get(old.indexOf(name)).name())
                .toList();
    }
}
