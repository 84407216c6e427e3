package io.annals.engine.amend.kinds;

import io.annals.config.HistoryConfig;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.Sums;
import io.annals.input.debezium.SourceSettings;
import io.annals.schema.Layout;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Counts the rows that a replay would leave without a column's value, as it does when the settings miss a name that the column has had. */
final class BlankedColumns {
    private record Blanked(String column) {}

    private final HistoryConfig history;

    BlankedColumns(HistoryConfig history) {
        this.history = history;
    }

    /** Compares the versions that the same change has opened. */
    void add(List<Version> before, List<Version> after, Sums sums) {
        Map<Origin.TopicPosition, Layout> layouts = new HashMap<>();
        after.forEach(version ->
                layouts.put(version.origin().topicPosition(), version.row().layout()));
        for (Version old : before) {
            Layout layout = layouts.get(old.origin().topicPosition());
            if (layout != null && !layout.equals(old.row().layout()) && old.origin() instanceof Origin.Logged) {
                old.row().layout().names().stream()
                        .filter(name -> layout.indexOf(name) < 0 && old.row().value(name) != null)
                        .forEach(name -> sums.add(new Blanked(name), 1));
            }
        }
    }

    /** Names each column in the report, and has it refuse those that the config does not leave out. */
    void conclude(Report report, boolean allowed) {
        Map<String, Long> rows = new TreeMap<>();
        report.sums().all(Blanked.class).forEach((blanked, count) -> rows.put(blanked.column, count));
        rows.forEach((name, count) -> report.count("blanked_" + name, "rows that lose their value of " + name, count));
        List<String> unmeant = rows.keySet().stream().filter(this::isStored).toList();
        if (!allowed && !unmeant.isEmpty()) {
            report.refuse(
                    "the replay would blank " + String.join(", ", unmeant)
                            + ", which the config does not omit. If the source has renamed such a column, name it in renamed_cols. To blank it all the same, add --allow-blank");
        }
    }

    private boolean isStored(String name) {
        SourceSettings source = history.input().source();
        if (source.stage().hasSql() && source.keepsName(name)) {
            // The SQL would fail on a row that lacked a column which it names, so it is the SQL that leaves this one
            // out.
            return false;
        }
        String inSource = source.sourceName(name);
        return source.storedName(inSource, List.of(inSource))
                .filter(name::equalsIgnoreCase)
                .isPresent();
    }
}
