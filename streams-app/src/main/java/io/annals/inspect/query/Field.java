package io.annals.inspect.query;

import io.annals.config.HistoryConfig;
import io.annals.history.model.Settings;
import io.annals.history.rules.Tracking;
import io.annals.schema.Column;
import io.annals.schema.Layout;
import io.annals.schema.table.MetaNames;
import io.annals.schema.table.TableFormat;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One of the source's columns.
 *
 * @param type as PostgreSQL spells it
 * @param isTracked whether a change of it makes a version
 * @param mayBeStale whether a version keeps its first value of it, though the source has changed that since
 */
public record Field(
        String name,
        String type,
        boolean isKey,
        boolean isNumber,
        boolean isTracked,
        boolean isUpdatedAt,
        boolean mayBeStale) {
    /** Describes the columns of a table as today's settings treat them. */
    static List<Field> of(List<Column> columns, List<String> key, HistoryConfig history) {
        Settings rules = history.rules();
        MetaNames meta = history.output().metaNames();
        Layout source = new Layout(
                columns.stream()
                        .map(column -> new Column(
                                columns.stream().anyMatch(other -> other.name().equals(meta.sourceName(column.name())))
                                        ? column.name()
                                        : meta.sourceName(column.name()),
                                column.type()))
                        .toList(),
                List.of());
        Tracking tracking = new Tracking(rules, source);
        // A column that has been renamed is still tracked under its former name, and may be any of these.
        boolean isSure = rules.checkCols() == null
                || rules.checkCols().stream().allMatch(name -> TableFormat.find(name, source) >= 0);
        int updatedAt = rules.updatedAt() == null ? -1 : TableFormat.find(rules.updatedAt(), source);
        return IntStream.range(0, columns.size())
                .mapToObj(i -> {
                    Column column = columns.get(i);
                    boolean isTracked = !isSure
                            || tracking.tracks(i)
                            || key.contains(column.name())
                            || (i == updatedAt && rules.strategy() == Settings.Strategy.TIMESTAMP);
                    return new Field(
                            column.name(),
                            column.type().sql(),
                            key.contains(column.name()),
                            column.type().kind().isNumber() && !column.type().array(),
                            isTracked,
                            i == updatedAt,
                            !isTracked && rules.untrackedChanges() == Settings.UntrackedChanges.IGNORE);
                })
                .toList();
    }

    /** Whether a change of it is a change of the row's content. */
    boolean decides() {
        return isTracked && !isUpdatedAt && !isKey;
    }

    boolean hasScale() {
        return isNumber && type.startsWith("numeric");
    }
}
