package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Erasure;
import io.annals.history.model.Key;
import io.annals.history.rebuild.KeyRecord;
import io.annals.input.KeySpelling;
import io.annals.input.debezium.Formats;
import io.annals.postgres.Catalog;
import io.annals.postgres.SideTables;
import io.annals.schema.Layout;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.table.Action;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** Removes all that a history has of some keys, and records that, so that nothing brings it back. */
public final class Erase implements AmendmentKind {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final TableName table;
    private final List<String> given;
    private final Map<Key, List<String>> keys = new LinkedHashMap<>();
    private final Map<Key, Erasure> erasures = new HashMap<>();
    private final KeyRecordFinder changes;
    private final KeyRecordFinder deadLetters;
    private Map<TableName, Long> sideRows = Map.of();

    public Erase(Workspace workspace, Formats formats, List<String> given) {
        this.workspace = workspace;
        this.given = given;
        history = workspace.history();
        table = history.table();
        changes = new KeyRecordFinder(workspace, formats, history.input().topic(), keys.keySet());
        deadLetters = new KeyRecordFinder(workspace, formats, history.output().deadLetterTopic(), keys.keySet());
    }

    @Override
    public void read() throws IOException, SQLException {
        if (keys.isEmpty()) {
            workspace.narrowTo(layout -> given.stream()
                    .flatMap(text -> meanings(text, layout).stream())
                    .map(Key::of)
                    .collect(toSet()));
        }
        workspace.catchUpInPlace();
        Layout layout = workspace.widestLayout();
        for (String text : given) {
            List<Row> meanings = meanings(text, layout);
            if (!meanings.stream().map(Key::of).allMatch(workspace.sorter()::keeps)) {
                throw Problem.stop(history.name()
                        + ": the type of its key has just changed. Nothing was changed: run the command again");
            }
            Row key = meanings.stream()
                    .filter(meaning ->
                            !workspace.sorter().get(Key.of(meaning)).rows().isEmpty())
                    .findFirst()
                    .orElse(meanings.get(0));
            keys.put(
                    Key.of(key),
                    layout.key().stream()
                            .map(name -> PgText.of(requireNonNull(key.value(name))))
                            .toList());
        }
        changes.catchUp();
        deadLetters.catchUp();
        sideRows = sideRows(List.copyOf(keys.values()));
        for (Key key : keys.keySet()) {
            erasures.put(key, new Erasure(latestTime(key), Instant.now(), changes.next()));
        }
    }

    private List<Row> meanings(String text, Layout layout) {
        return KeySpelling.meanings(
                text, layout, history.name(), history.input().source().hashing());
    }

    @Override
    public Object basis() {
        return Set.copyOf(keys.keySet());
    }

    /** The time of the key's last change, up to which it is erased. */
    private Instant latestTime(Key key) throws SQLException {
        KeyRecord current = workspace.current(workspace.sorter().get(key));
        Optional<Instant> latest = Stream.of(
                        current.times(),
                        changes.latest(key).stream(),
                        deadLetters.latest(key).stream(),
                        workspace.erasures().of(key).map(Erasure::through).stream())
                .flatMap(times -> times)
                .max(Comparator.naturalOrder());
        // A mistyped key must not pass for an erasure.
        if (latest.isEmpty()
                && current.versions().isEmpty()
                && sideRows(List.of(requireNonNull(keys.get(key)))).values().stream()
                        .allMatch(rows -> rows == 0)) {
            throw Problem.stop(history.name() + " has nothing of the key " + key.text() + ". Nothing was changed");
        }
        return latest.orElse(Instant.EPOCH);
    }

    /** How many rows of these keys each side table has. */
    private Map<TableName, Long> sideRows(List<List<String>> of) throws SQLException {
        DataSource database = workspace.services().database();
        try (Connection connection = database == null ? null : database.getConnection()) {
            return connection != null && Catalog.isHistory(connection, table)
                    ? new SideTables(connection, table).count(of)
                    : Map.of();
        }
    }

    @Override
    public Decision decide(KeyData data, KeyRecord before, Report report) {
        if (!keys.containsKey(data.key())) {
            return Decision.inPlace(before, workspace.home(data));
        }
        report.count(
                "live",
                "live keys, which come back with the source's next change unless you delete them there first",
                before.state() != null && before.state().timeline().live() != null ? 1 : 0);
        return new Decision(new KeyRecord(List.of(), null, Map.of()), workspace.home(data), 0, Action.ERASE);
    }

    @Override
    public Effects conclude(Report report) {
        sideRows.forEach(
                (table, rows) -> report.count("removed_from_" + table.name(), "rows removed from " + table, rows));
        ErasureLeftovers.describe(workspace, changes, deadLetters, report);
        return new Effects(
                workspace.binding(),
                publication -> erasures.forEach(publication::record),
                (plan, publication, done) -> eraseSideRows());
    }

    /** The table's writer finds a key in the side tables by the key's rows in the history, and there may be none. */
    private void eraseSideRows() throws SQLException {
        if (!sideRows.isEmpty()) {
            try (Connection connection =
                    requireNonNull(workspace.services().database()).getConnection()) {
                new SideTables(connection, table).erase(List.copyOf(keys.values()));
            }
        }
    }
}
