package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNullElse;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.ResumeCheck;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.HistoryScan;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Key;
import io.annals.history.rebuild.Derivation;
import io.annals.history.rules.Rules;
import io.annals.input.debezium.SourceSettings;
import io.annals.schema.Layout;
import io.annals.schema.Names;
import io.annals.schema.Row;
import io.annals.schema.Version;
import io.annals.schema.table.TableFormat;
import io.annals.schema.table.TableVersions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Derives what the change topic no longer has from a finer history of the same topic, which may be this one. */
public final class OtherHistory implements KeptVersions {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final HistoryConfig other;
    private final Rules rules;
    /** Null if the other history is this one. */
    private final @Nullable HistoryScan scan;

    private final TableVersions reader;
    private final Map<Layout, Layout> narrowed = new ConcurrentHashMap<>();
    private int layoutsKnown;

    public OtherHistory(Workspace workspace, HistoryConfig other) {
        this.workspace = workspace;
        this.other = other;
        history = workspace.history();
        if (!other.input().topic().equals(history.input().topic())) {
            throw Problem.usage("--from-history " + other.name() + " reads "
                    + other.input().topic() + ", but must read the same topic as " + history.name() + ": "
                    + history.input().topic());
        }
        if (!other.input().source().stage().reshapesAs(history.input().source().stage())) {
            throw Problem.usage("--from-history " + other.name() + " must have the same sql, hash_cols and hash_key as "
                    + history.name() + ", since its rows are taken as they are");
        }
        rules = new Rules(history.rules());
        reader = new TableVersions(other.output().metaNames());
        scan = other.name().equals(history.name()) ? null : workspace.scanOf(other);
    }

    @Override
    public boolean makesUpForExpiredInput() {
        return true;
    }

    @Override
    public void read() {
        if (scan == null) {
            return;
        }
        // This refuses a history that has itself missed changes which are now gone.
        ResumeCheck check = ResumeCheck.of(
                        workspace.services().cluster(),
                        workspace.services().names(other),
                        ResumeCheck.Tolerance.EXPIRED_START)
                .orElseThrow();
        if (check.stored().progress().isEmpty()) {
            throw Problem.stop("--from-history " + other.name() + " has not run yet, so it has no rows");
        }
        scan.catchUp();
    }

    @Override
    public List<Version> versions(KeyData data, List<Version> own, Report report) {
        return scan == null
                ? own
                : Derivation.after(rules, data.key(), own, Workspace.versions(data.otherRows(), reader()));
    }

    private synchronized TableVersions reader() {
        if (layoutsKnown < workspace.layouts().size()) {
            layoutsKnown = workspace.layouts().size();
            workspace.layouts().forEach(reader::learn);
        }
        return reader;
    }

    @Override
    public boolean fitsState() {
        return scan == null;
    }

    @Override
    public UnaryOperator<List<Version>> derivation(Key key) {
        return kept -> Derivation.of(rules, key, kept, this::narrow);
    }

    private Row narrow(Row row) {
        Layout layout = narrowed.computeIfAbsent(row.layout(), this::narrow);
        return new Row(layout, layout.names().stream().map(row::value).toArray());
    }

    private Layout narrow(Layout finer) {
        SourceSettings source = history.input().source();
        List<String> key =
                workspace.layouts().stream().findAny().map(Layout::key).orElse(finer.key());
        if (!key.equals(finer.key())) {
            throw Problem.usage("--from-history " + other.name() + " is keyed by " + finer.key()
                    + ", but must have the same key as " + history.name() + ": " + key);
        }
        Set<String> chosen = source.columns().keySet();
        Predicate<String> isStored =
                name -> (chosen.isEmpty() || Names.match(name, chosen).isPresent())
                        && Names.match(name, source.omitCols()).isEmpty();
        Layout layout = new Layout(
                finer.columns().stream()
                        .filter(column -> key.contains(column.name()) || isStored.test(column.name()))
                        .toList(),
                key);
        Stream.concat(chosen.stream(), requireNonNullElse(history.rules().checkCols(), List.<String>of()).stream())
                .filter(name -> TableFormat.find(name, layout) < 0)
                .forEach(name -> workspace
                        .messages()
                        .warn("some rows of " + other.name() + " have no column " + name
                                + ", so it is NULL in those derived from them"));
        return layout;
    }
}
