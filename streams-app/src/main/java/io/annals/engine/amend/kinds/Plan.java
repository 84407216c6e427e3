package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.annals.base.Meter;
import io.annals.base.ParallelWork;
import io.annals.engine.amend.publish.DecidedRecords;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.KeyDifference;
import io.annals.engine.amend.publish.KeyRecords;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.KeyEntries;
import io.annals.engine.amend.read.KeySorter;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.rebuild.KeyRecord;
import io.annals.postgres.TableFill;
import io.annals.schema.Layout;
import io.annals.schema.Times;
import io.annals.schema.Version;
import io.annals.schema.table.TableFormat;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import io.annals.schema.topic.HistoryEncoder;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An amendment's decisions. Every key is decided once, on all cores. After the workspace has caught up, only the keys
 * that have changed are decided again, unless the basis of all decisions has changed.
 */
public final class Plan implements AutoCloseable {
    public record Pass(Report report, Effects effects) {}

    /** A key as it is, and as it was if it has been decided before. */
    private record Due(KeyEntries now, @Nullable KeyEntries before) {}

    /** What some keys' decisions come to. Those that they replace are counted apart. */
    private record Decided(
            Report counts,
            Report replaced,
            Set<Layout> layouts,
            @Nullable KeyRecords records) {}

    private final Workspace workspace;
    private final String command;
    private final AmendmentKind kind;
    private final DecidedRecords records;
    private final @Nullable Supplier<HistoryEncoder> encoders;
    private final Set<Layout> layouts = new LinkedHashSet<>();
    private Report counts;
    private KeySorter.@Nullable View decided;
    private List<Object> basis = List.of();

    /** @param isPublished whether the records that carry it out are to be made */
    public Plan(Workspace workspace, String command, AmendmentKind kind, boolean isPublished) {
        this.workspace = workspace;
        this.command = command;
        this.kind = kind;
        counts = newReport();
        records = new DecidedRecords(workspace.scratch());
        encoders =
                isPublished ? workspace.services().encoders(workspace.history().output()) : null;
    }

    private Report newReport() {
        return new Report(workspace.history().name(), command);
    }

    private List<Object> basis() {
        return List.of(workspace.basis(), kind.basis());
    }

    /** Whether the keys that have not changed since they were decided would be decided the same way now. */
    public boolean stillHolds() {
        return basis.equals(basis());
    }

    /** Brings the decisions up to date with what the workspace has read. */
    public void decide() {
        boolean holds = stillHolds();
        try (KeySorter.View earlier = decided) {
            KeySorter.View now = workspace.sorter().view();
            decided = now;
            if (earlier == null || !holds) {
                counts = newReport();
                records.startOver();
                decide(workspace.sorter().entries(), each -> now.forEach(key -> each.accept(new Due(key, null))));
            } else {
                records.nextRound();
                decide(
                        0,
                        each -> earlier.forEachTouched(key -> {
                            records.forget(key);
                            each.accept(new Due(now.get(key), earlier.get(key)));
                        }));
            }
        }
        basis = basis();
    }

    private void decide(long entries, Consumer<Consumer<Due>> keys) {
        Meter meter = workspace.services().meter("planning, changes and rows", entries);
        TableFormat format = workspace.output().newTableFormat();
        boolean renames = workspace.renamesRows();
        try (ParallelWork<Due, Decided> work =
                new ParallelWork<>("plan", ParallelWork.THREADS, some -> decide(some, format, renames), this::take)) {
            keys.accept(key -> {
                meter.add(key.now.count());
                work.add(key, key.now.bytes());
            });
            work.finish();
        }
    }

    private Decided decide(List<Due> keys, TableFormat format, boolean renames) {
        Decided some = new Decided(
                newReport(),
                newReport(),
                new LinkedHashSet<>(),
                encoders == null ? null : new KeyRecords(workspace, format, encoders.get()));
        for (Due key : keys) {
            if (key.before != null) {
                difference(key.before, some.replaced, format, renames);
            }
            KeyDifference difference = difference(key.now, some.counts, format, renames);
            if (difference != null) {
                difference
                        .decision()
                        .after()
                        .versions()
                        .forEach(version -> some.layouts.add(version.row().layout()));
                if (some.records != null) {
                    some.records.add(difference);
                }
            }
        }
        return some;
    }

    /** Decides a key, and counts that in the report. Null if nothing is left of the key. */
    private @Nullable KeyDifference difference(KeyEntries key, Report report, TableFormat format, boolean renames) {
        KeyData data = workspace.sorter().decode(key);
        if (data.isEmpty()) {
            return null;
        }
        KeyRecord before = workspace.current(data);
        KeyDifference difference = KeyDifference.between(
                data, before, withoutPruned(before, kind.decide(data, before, report)), format, renames);
        report.add(difference);
        return difference;
    }

    private void take(Decided some) {
        counts.addAll(some.replaced, -1);
        counts.addAll(some.counts, 1);
        layouts.addAll(some.layouts);
        if (some.records != null) {
            records.add(some.records);
        }
    }

    /** Brings the decisions up to date, and sums them up. Throws if the amendment's kind refuses them. */
    public Pass pass() {
        decide();
        Report report = newReport();
        workspace
                .tableRenames()
                .forEach((old, name) ->
                        report.count("renamed_" + old, "columns renamed from " + old + " to " + name, 1));
        report.addAll(counts, 1);
        workspace.allRows().ifPresent(report::ofRows);
        workspace.gaps().forEach(gap -> report.note("A gap, for annals_incidents: " + gap.detail() + "."));
        if (kind instanceof Replay || kind instanceof Backfill) {
            workspace
                    .pruned()
                    .beginning()
                    .ifPresent(
                            time -> report.note("The history has been pruned, so no version is made that ends before "
                                    + Times.iso(time) + "."));
        }
        return new Pass(report, kind.conclude(report));
    }

    /**
     * Keeps an amendment from adding to the time before the history begins. All of the key's versions of that time go
     * then, so that none leaves a hole.
     */
    private Decision withoutPruned(KeyRecord before, Decision decision) {
        Instant beginning = workspace.pruned().beginning().orElse(null);
        if (beginning == null) {
            return decision;
        }
        Set<String> added = decision.after().versions().stream()
                .filter(version -> version.endedBefore(beginning))
                .map(Version::id)
                .collect(toCollection(HashSet::new));
        before.versions().forEach(version -> added.remove(version.id()));
        return added.isEmpty() ? decision : decision.with(decision.after().prunedBefore(beginning));
    }

    public DecidedRecords records() {
        return records;
    }

    /** The layouts of the rows that the decisions so far have made. */
    public List<TableLayout> tableLayouts() {
        return layouts.stream().map(workspace.output().newTableFormat()::layout).toList();
    }

    /** Adds the whole amended history to a table. */
    public void fill(TableFill table) throws SQLException {
        TableFormat format = workspace.output().newTableFormat();
        Meter meter = workspace
                .services()
                .meter("filling the table, changes and rows", workspace.sorter().entries());
        try (ParallelWork<KeyEntries, List<TableRow>> work = new ParallelWork<>(
                "fill",
                ParallelWork.THREADS,
                some -> rows(some, format),
                rows -> rows.forEach(row -> add(table, row)))) {
            requireNonNull(decided).forEach(key -> {
                meter.add(key.count());
                work.add(key, key.bytes());
            });
            work.finish();
        } catch (CompletionException failure) {
            if (failure.getCause() instanceof SQLException refused) {
                throw refused;
            }
            throw failure;
        }
    }

    private static void add(TableFill table, TableRow row) {
        try {
            table.add(row);
        } catch (SQLException refused) {
            throw new CompletionException(refused);
        }
    }

    private List<TableRow> rows(List<KeyEntries> keys, TableFormat format) {
        Report unused = newReport();
        return keys.stream()
                .flatMap(key -> Stream.ofNullable(difference(key, unused, format, false)))
                .flatMap(difference -> difference.decision().after().versions().stream())
                .map(format::row)
                .toList();
    }

    @Override
    public void close() {
        if (decided != null) {
            decided.close();
        }
    }
}
