package io.annals.engine.amend.read;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.config.OutputSettings;
import io.annals.deployment.DataDir;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.HistoryTopicReader;
import io.annals.deployment.Incident;
import io.annals.deployment.Pruned;
import io.annals.deployment.ResumeCheck;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.source.Following;
import io.annals.history.model.Erasures;
import io.annals.history.model.Key;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rebuild.Renamer;
import io.annals.input.ColumnCheck;
import io.annals.input.extract.KnownRows;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.schema.table.MetaNames;
import io.annals.schema.table.TableRow;
import io.annals.schema.table.TableVersions;
import io.annals.state.Binding;
import io.annals.state.Scratch;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** A copy on disk of one history as Kafka has it, sorted by key. It can catch up while the history runs. */
public final class Workspace implements AutoCloseable {
    private final Services services;
    private final Following following;
    private final Renamer renamer;
    private final HistoryNames names;
    private final Scratch scratch;
    private final KeySorter sorter;
    private final HistoryScan versionScan;
    private final StateScan states;
    private final TableVersions versions;
    private final ColumnCheck columns;
    private final Set<Layout> layouts = new LinkedHashSet<>();
    private @Nullable ResumeCheck resume;
    private @Nullable Binding binding;
    private Erasures erasures = Erasures.NONE;
    private Pruned pruned = Pruned.NEVER;
    private @Nullable Long allRows;

    /** Whatever the amendment, it leaves the history with today's names for its columns. */
    public Workspace(Services services, Following following, String command) throws IOException {
        this.services = services;
        this.following = following;
        renamer = new Renamer(following::renamed);
        HistoryConfig history = following.asWanted();
        names = services.names(history);
        scratch = new Scratch(services.config().dataDir(), history.id().kafkaName() + "-" + command);
        sorter = new KeySorter(scratch);
        versionScan = scan(history, KeyEntries.Part.ROWS);
        versions = new TableVersions(history.output().metaNames());
        columns = history.newColumnCheck(services.messages());
        states = new StateScan(services, names, sorter, renamer);
    }

    private HistoryScan scan(HistoryConfig history, KeyEntries.Part part) {
        return new HistoryScan(new HistoryTopicReader(services, history.output().topic()), sorter, part);
    }

    /** A scan that sorts another history's rows into {@link KeyData#otherRows}. */
    public HistoryScan scanOf(HistoryConfig other) {
        return scan(other, KeyEntries.Part.OTHER_ROWS);
    }

    /**
     * Has the workspace keep only some keys, which the function finds from {@link #widestLayout}. It keeps all if it
     * must rename them. Called before the first catching up.
     */
    public void narrowTo(Function<Layout, Set<Key>> keys) throws IOException {
        if (!following.hasTodaysNames()) {
            return;
        }
        states.peekLayouts().forEach(this::learnStored);
        if (!layouts.isEmpty()) {
            sorter.keepOnly(keys.apply(widestLayout()));
            try (KnownRows ids = new KnownRows(DataDir.work(services.config().dataDir()))) {
                versionScan.catchUp(read -> ids.putInHistory(
                        new Key(read.record().versionId()), read.record().row() != null));
                allRows = ids.count();
            }
        }
    }

    /** If it keeps only some keys, how many rows the whole history had when it was first read. */
    public Optional<Long> allRows() {
        return Optional.ofNullable(allRows);
    }

    /** Catches up for an amendment that leaves each key's state in its partition, and refuses if keys have moved. */
    public void catchUpInPlace() {
        catchUp(ResumeCheck.Tolerance.NONE);
        requireNonNull(resume).verifyUnmoved(history());
    }

    /** Reads what the history has stored since the last call. Input may be missing as far as allow_partial or {@code accepted} lets it. */
    public void catchUp(ResumeCheck.Tolerance accepted) {
        ResumeCheck.Tolerance tolerance = ObjectUtils.max(accepted, ResumeCheck.Tolerance.of(history()));
        ResumeCheck found = check(tolerance);
        versionScan.catchUp();
        states.catchUp();
        if (!Following.read(services, history()).hasNamesOf(following)) {
            throw Problem.stop(
                    history().name() + ": a column has just been renamed. Nothing was changed: run the command again");
        }
        states.layouts().forEach(this::learnStored);
        // A running history has moved on since the check. Its new rows must not seem to lack their changes.
        Map<Integer, Long> ahead = new HashMap<>(versionScan.nextInput());
        ahead.entrySet()
                .removeIf(next -> next.getValue() <= found.offsets().getOrDefault(next.getKey(), Long.MAX_VALUE));
        if (!ahead.isEmpty()) {
            // Rows from before a topic was made again have offsets that mean nothing now.
            Map<Integer, Long> reached = check(tolerance).offsets();
            ahead.forEach((partition, next) ->
                    found.offsets().merge(partition, Math.min(next, reached.getOrDefault(partition, 0L)), Math::max));
        }
        resume = found;
        binding = renamed(stored().binding(history(), input(), ""));
        topics().find(history().output().topic())
                .flatMap(output -> services.control().settings(history().id(), output))
                .ifPresent(settings -> settings.verifyFixed(history(), binding().keyColumns()));
        erasures = services.control().erasures(history().id());
        pruned = topics().find(history().output().topic())
                .map(output -> services.control().pruned(history().id(), output.id()))
                .orElse(Pruned.NEVER);
        sorter.leaveOut(erasures, pruned, this::isApplied);
    }

    private void learnStored(Layout stored) {
        versions.learn(stored);
        columns.remember(renamer.of(stored));
        learn(renamer.of(stored));
    }

    /**
     * Returns what every key's decision rests on, besides the key's own entries. A withdrawal is among it, since it
     * does not name its key.
     */
    public List<Object> basis() {
        return List.of(
                input(),
                Set.copyOf(layouts),
                Set.copyOf(versionScan.layouts()),
                versionScan.reader().amendments(),
                sorter.withdrawals(KeyEntries.Part.ROWS).count(),
                sorter.withdrawals(KeyEntries.Part.OTHER_ROWS).count(),
                erasures,
                pruned,
                stored().sweeps());
    }

    private ResumeCheck check(ResumeCheck.Tolerance tolerance) {
        return ResumeCheck.of(services.cluster(), names, tolerance)
                .orElseThrow(() -> Problem.stop(history().name() + ": the topic "
                        + history().input().topic() + " does not exist. Start its connector, or create it, first"));
    }

    /** The input that is lost, and that the history goes on without once it is amended. */
    public List<Incident> gaps() {
        return requireNonNull(resume).gaps();
    }

    public Erasures erasures() {
        return erasures;
    }

    public Pruned pruned() {
        return pruned;
    }

    /** Notes a layout that the source's rows have had. */
    public void learn(Layout layout) {
        if (layouts.add(layout)) {
            versions.learn(layout);
        }
    }

    public Set<Layout> layouts() {
        return layouts;
    }

    /** Each column that the source's rows have had, with a type that holds all of its values. */
    public Map<String, ColumnType> columnTypes() {
        return Layout.widest(layouts);
    }

    /** The new name of each of the table's columns that the amendment renames in all rows which have it. */
    public Map<String, String> tableRenames() {
        MetaNames meta = history().output().metaNames();
        Map<String, Set<String>> newNames = new TreeMap<>();
        storedLayouts()
                .forEach(old -> IntStream.range(0, old.columns().size())
                        .forEach(i -> newNames.computeIfAbsent(
                                        meta.tableName(old.columns().get(i).name(), old), unused -> new HashSet<>())
                                .add(meta.tableName(
                                        renamer.of(old).columns().get(i).name(), renamer.of(old)))));
        newNames.entrySet().removeIf(column -> column.getValue().contains(column.getKey()));
        return newNames.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, column -> Collections.min(column.getValue())));
    }

    /** Whether any row has a column that gets a new name, so that every version must be sent again. */
    public boolean renamesRows() {
        return storedLayouts().anyMatch(layout -> !renamer.of(layout).equals(layout));
    }

    /** Those of the rows in the history topic, less the rows that an earlier rename has replaced. */
    private Stream<Layout> storedLayouts() {
        return versionScan.layouts().stream()
                .filter(table -> table.renames().equals(history().output().renames()))
                .map(versions::source);
    }

    /** The form of the rows that the amendment makes. */
    public OutputSettings output() {
        OutputSettings output = history().output();
        return renamesRows()
                ? output.after(Stream.concat(output.renames().stream(), Stream.of(tableRenames()))
                        .toList())
                : output;
    }

    public Following following() {
        return following;
    }

    /** The key as it is now, with today's names. Its rows are put in the order of its versions. */
    public KeyRecord current(KeyData data) {
        KeyRecord stored = states.current(data, versions(data.rows(), versions));
        return following.hasTodaysNames() ? stored : renamer.of(stored);
    }

    public static List<Version> versions(List<TableRow> rows, TableVersions reader) {
        rows.sort(Comparator.comparing(TableRow::validFrom).thenComparing(TableRow::seq));
        return rows.stream().map(reader::version).toList();
    }

    public Topic input() {
        return requireNonNull(resume).input();
    }

    public StoredProgress stored() {
        return requireNonNull(resume).stored();
    }

    /** The next offset that the history will read in each partition. */
    public Map<Integer, Long> applied() {
        return requireNonNull(resume).offsets();
    }

    public boolean isApplied(Origin origin) {
        return !(origin instanceof Origin.Logged logged) || isApplied(logged.partition(), logged.offset());
    }

    public boolean isApplied(int partition, long offset) {
        return offset < applied().getOrDefault(partition, 0L);
    }

    /** The partition that has the key's state; null if that is not known. */
    public @Nullable Integer home(KeyData data) {
        return input().partitions() == 1
                ? (Integer) 0
                : data.ownState().map(KeyData.Stored::partition).orElse(null);
    }

    /** A layout with the key and every column that the source's rows have had. */
    public Layout widestLayout() {
        Layout any = layouts.stream()
                .findAny()
                .orElseThrow(() -> Problem.stop(history().name() + " has no rows yet. Start it with annals run"));
        return new Layout(
                columnTypes().entrySet().stream()
                        .map(column -> new Column(column.getKey(), column.getValue()))
                        .toList(),
                any.key());
    }

    /** The stored binding, with today's change topic and names, and no history topic. */
    public Binding binding() {
        return requireNonNull(binding);
    }

    private Binding renamed(Binding stored) {
        return states.layouts().stream()
                .filter(layout -> Key.columns(layout).equals(stored.keyColumns()))
                .findAny()
                .map(layout -> stored.withKey(Key.columns(renamer.of(layout)), stored.keyForm()))
                .orElse(stored);
    }

    public Services services() {
        return services;
    }

    public Messages messages() {
        return services.messages();
    }

    public Topics topics() {
        return services.cluster().topics();
    }

    public HistoryNames names() {
        return names;
    }

    public HistoryConfig history() {
        return names.history();
    }

    public Scratch scratch() {
        return scratch;
    }

    public KeySorter sorter() {
        return sorter;
    }

    public HistoryScan versionScan() {
        return versionScan;
    }

    public StateScan states() {
        return states;
    }

    ColumnCheck columns() {
        return columns;
    }

    @Override
    public void close() {
        scratch.close();
    }
}
