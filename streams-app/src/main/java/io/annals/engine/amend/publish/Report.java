package io.annals.engine.amend.publish;

import io.annals.base.OutputFormat;
import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.engine.amend.read.Sums;
import io.annals.schema.RawJson;
import io.annals.schema.table.Action;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** What an amendment would do, or has done. */
public final class Report {

    private static final int MAX_EXAMPLES = 10;
    private static final int KEY_WIDTH = 60;

    private record Example(String key, long added, long changed, long removed) {
        Map<String, Object> json() {
            return new TreeMap<>(Map.of("key", key, "added", added, "changed", changed, "removed", removed));
        }

        List<String> cells() {
            return List.of(StringUtils.abbreviate(key, KEY_WIDTH), "" + added, "" + changed, "" + removed);
        }
    }

    private record Tally(String meaning, long count) {}

    private final String history;
    private final String command;

    private final Map<String, Tally> tallies = new LinkedHashMap<>();
    private final NavigableMap<String, Example> examples = new TreeMap<>();
    private final Sums sums = new Sums();
    private final List<String> notes = new ArrayList<>();
    private @Nullable String refusal;
    private long added;
    private long changed;
    private long removed;
    private long unchanged;
    private long keys;
    private long keysWithReplacedRows;
    private boolean executed;
    private boolean published;

    public Report(String history, String command) {
        this.history = history;
        this.command = command;
    }

    public void add(KeyDifference difference) {
        Example example = new Example(
                difference.data().key().text(),
                difference.added().size(),
                difference.changed().size(),
                difference.removed().size());
        added += example.added;
        changed += example.changed;
        removed += example.removed;
        unchanged += difference.unchanged();
        keysWithReplacedRows +=
                difference.decision().removal() == Action.WITHDRAW && example.changed + example.removed > 0 ? 1 : 0;
        if (example.added + example.changed + example.removed > 0) {
            keys++;
            examples.put(example.key, example);
        }
    }

    /** Adds what the decisions of other keys have counted, or with a sign of -1 takes it off. */
    public void addAll(Report others, int sign) {
        added += sign * others.added;
        changed += sign * others.changed;
        removed += sign * others.removed;
        unchanged += sign * others.unchanged;
        keys += sign * others.keys;
        keysWithReplacedRows += sign * others.keysWithReplacedRows;
        others.tallies.forEach((name, tally) -> tally(name, new Tally(tally.meaning, sign * tally.count)));
        sums.addAll(others.sums, sign);
        others.examples.forEach((key, example) -> examples.compute(key, (same, before) -> sign > 0 ? example : null));
        while (examples.size() > MAX_EXAMPLES) {
            examples.pollLastEntry();
        }
    }

    /** For an amendment that has not looked at every key. Whatever else of so many rows is unchanged. */
    public void ofRows(long all) {
        unchanged = Math.max(0, all - changed - removed);
    }

    /** The counts that are not shown. */
    public Sums sums() {
        return sums;
    }

    /** Adds to a count. The name is for JSON output, and the meaning for people. */
    public void count(String name, String meaning, long count) {
        if (count > 0) {
            tally(name, new Tally(meaning, count));
        }
    }

    private void tally(String name, Tally more) {
        tallies.merge(
                name,
                more,
                (earlier, same) ->
                        earlier.count + more.count == 0 ? null : new Tally(more.meaning, earlier.count + more.count));
    }

    public long counted(String name) {
        return tallies.containsKey(name) ? tallies.get(name).count : 0;
    }

    public void note(String note) {
        notes.add(note);
    }

    /** Says why the plan may be shown, and not acted on. Null takes that back. */
    public void refuse(@Nullable String why) {
        refusal = why;
    }

    public void throwIfRefused() {
        if (refusal != null) {
            throw Problem.stop(history + ": nothing was changed, because " + refusal);
        }
    }

    private List<String> notes() {
        return refusal == null
                ? notes
                : Stream.concat(
                                notes.stream(),
                                Stream.of("As it is, --execute would be refused, because " + refusal + "."))
                        .toList();
    }

    String command() {
        return command;
    }

    public void executed() {
        executed = true;
    }

    public void published() {
        published = true;
    }

    /** Whether the history's topic has been amended, so that its table must follow. */
    public boolean isPublished() {
        return published;
    }

    /** Whether rows are changed or removed, and kept in a table beside the history. */
    public boolean replacesRows() {
        return keysWithReplacedRows > 0;
    }

    public boolean changesKeys() {
        return keys > 0;
    }

    public String summary() {
        return String.format(
                Locale.ROOT,
                "%,d %s added, %,d changed, %,d removed, %,d unchanged",
                added,
                added == 1 ? "row" : "rows",
                changed,
                removed,
                unchanged);
    }

    /** For annals_incidents. It has nothing of any row, so that it can be kept for ever. */
    String sentence() {
        return command + ": " + String.join("; ", lines());
    }

    /** The summary and the tallies. */
    public List<String> lines() {
        return Stream.concat(
                        Stream.of(summary()),
                        tallies.values().stream()
                                .map(tally -> String.format(Locale.ROOT, "%s: %,d", tally.meaning, tally.count)))
                .toList();
    }

    /** The figures for the control topic, which have nothing of any row either. */
    Map<String, Object> totals() {
        Map<String, Object> totals = new LinkedHashMap<>();
        totals.put("history", history);
        totals.put("command", command);
        totals.put("added", added);
        totals.put("changed", changed);
        totals.put("removed", removed);
        totals.put("unchanged", unchanged);
        totals.put("keys", keys);
        Map<String, Long> counts = new LinkedHashMap<>();
        tallies.forEach((name, tally) -> counts.put(name, tally.count));
        totals.put("counts", counts);
        return totals;
    }

    public void print(OutputFormat format, PrintWriter out) {
        if (format == OutputFormat.JSON) {
            Map<String, Object> all = totals();
            all.put("executed", executed);
            all.put("examples", examples.values().stream().map(Example::json).toList());
            all.put("notes", notes());
            out.println(RawJson.text(all));
        } else {
            out.println(Terminal.plain(history + ": " + command + (executed ? " is done" : ", the plan")));
            lines().forEach(line -> out.println("  " + Terminal.plain(line)));
            printExamples(out);
            notes().forEach(note -> out.println(Terminal.plain(note)));
            if (!executed) {
                out.println("Nothing has been changed. To act, add --execute.");
            }
        }
        out.flush();
    }

    private void printExamples(PrintWriter out) {
        out.println();
        if (!examples.isEmpty()) {
            Terminal.printTable(
                    out,
                    List.of("key", "added", "changed", "removed"),
                    examples.values().stream().map(Example::cells).toList());
            out.println(
                    keys > examples.size() ? String.format(Locale.ROOT, "and %,d more%n", keys - examples.size()) : "");
        }
    }
}
