package io.annals.amend;

import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.control.Incident;
import io.annals.history.Erasures;
import io.annals.kafka.Topic;
import io.annals.pipeline.ColumnCheck;
import io.annals.report.Problem;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.schema.Origin;
import io.annals.schema.TableRow;
import io.annals.schema.TableVersions;
import io.annals.schema.Version;
import io.annals.state.Binding;
import io.annals.state.Scratch;
import io.annals.topology.HistoryNames;
import io.annals.topology.StoredProgress;
import io.annals.topology.Survey;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One history as Kafka has it, copied to disk. It can be brought up to date while the history runs. */
final class Workspace implements AutoCloseable {
    private final Site site;
    private final HistoryNames names;
    private final Scratch scratch;
    private final Folders folders;
    private final Published published;
    private final StoredKeys keys;
    private final TableVersions versions;
    private final ColumnCheck columns;
    private final Set<Layout> layouts = new LinkedHashSet<>();
    private @Nullable Survey survey;
    private Erasures erasures = Erasures.NONE;

    Workspace(Site site, HistoryNames names, String command) throws IOException {
        this.site = site;
        this.names = names;
        HistoryConfig history = names.history();
        scratch = new Scratch(site.config().dataDir(), history.id() + "-" + command);
        folders = new Folders(scratch);
        published = new Published(site, history, scratch, folders, Folders.Shelf.ROWS);
        versions = new TableVersions(history.metaNames());
        columns = new ColumnCheck(history, site.messages());
        keys = new StoredKeys(site, names, folders, layout -> {
            columns.remember(layout);
            learn(layout);
        });
    }

    void catchUp(Survey.Tolerance tolerance) {
        Survey found = survey(tolerance);
        published.catchUp();
        keys.catchUp();
        // A running history has moved on since the survey, and the rows that it has added must not seem to lack their
        // input.
        Map<Integer, Long> ahead = new HashMap<>(published.nextInput());
        ahead.entrySet()
                .removeIf(next -> next.getValue() <= found.offsets().getOrDefault(next.getKey(), Long.MAX_VALUE));
        if (!ahead.isEmpty()) {
            // Rows from before a topic was made again have offsets that mean nothing now.
            Map<Integer, Long> reached = survey(tolerance).offsets();
            ahead.forEach((partition, next) ->
                    found.offsets().merge(partition, Math.min(next, reached.getOrDefault(partition, 0L)), Math::max));
        }
        survey = found;
        erasures = site.control().erasures(history());
        folders.leaveOut(erasures);
    }

    private Survey survey(Survey.Tolerance tolerance) {
        return Survey.of(site.cluster(), names, tolerance)
                .orElseThrow(() -> Problem.stop(history().name() + ": the topic "
                        + history().topic() + " does not exist. Start its connector, or create it, first"));
    }

    /** The input that is lost, and that the history goes on without once it is amended. */
    List<Incident> gaps() {
        return requireNonNull(survey).gaps();
    }

    Erasures erasures() {
        return erasures;
    }

    /** Tells it of a layout that the source's rows have had. */
    void learn(Layout layout) {
        if (layouts.add(layout)) {
            versions.learn(layout);
        }
    }

    Set<Layout> layouts() {
        return layouts;
    }

    /** Each column that the source's rows have had, with a type that holds all of its values. */
    Map<String, ColumnType> columnTypes() {
        return Layout.widest(layouts);
    }

    /** The key's versions in order. Its rows are put in that order too. */
    List<Version> versions(Folder folder) {
        return versions(folder.rows(), versions);
    }

    static List<Version> versions(List<TableRow> rows, TableVersions reader) {
        rows.sort(Comparator.comparing(TableRow::validFrom).thenComparing(TableRow::seq));
        return rows.stream().map(reader::version).toList();
    }

    Topic input() {
        return requireNonNull(survey).input();
    }

    StoredProgress stored() {
        return requireNonNull(survey).stored();
    }

    /** The next offset that the history will read in each partition. */
    Map<Integer, Long> applied() {
        return requireNonNull(survey).offsets();
    }

    boolean isApplied(Origin origin) {
        return origin.isCorrection() || isApplied(requireNonNull(origin.partition()), requireNonNull(origin.offset()));
    }

    boolean isApplied(int partition, long offset) {
        return offset < applied().getOrDefault(partition, 0L);
    }

    /** For work that leaves each state in its partition, and in its order. */
    void verifyUnmoved() {
        requireNonNull(survey).verifyUnmoved(history());
    }

    /** The partition that has the key's state; null if that is not known. */
    @Nullable
    Integer home(Folder folder) {
        return input().partitions() == 1
                ? (Integer) 0
                : folder.settled().map(Folder.Stored::partition).orElse(null);
    }

    /** Each column that the source's rows have had, and the key. */
    Layout widestLayout() {
        Layout any = layouts.stream()
                .findAny()
                .orElseThrow(() -> Problem.stop(history().name() + " has no rows yet. Start it with annals run"));
        return new Layout(
                columnTypes().entrySet().stream()
                        .map(column -> new Column(column.getKey(), column.getValue()))
                        .toList(),
                any.key());
    }

    /** What is stored, bound to today's input and to no output. */
    Binding binding() {
        return stored().binding(history(), input(), "");
    }

    Site site() {
        return site;
    }

    HistoryNames names() {
        return names;
    }

    HistoryConfig history() {
        return names.history();
    }

    Scratch scratch() {
        return scratch;
    }

    Folders folders() {
        return folders;
    }

    Published published() {
        return published;
    }

    StoredKeys keys() {
        return keys;
    }

    ColumnCheck columns() {
        return columns;
    }

    @Override
    public void close() {
        scratch.close();
    }
}
