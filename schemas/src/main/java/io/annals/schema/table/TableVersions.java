package io.annals.schema.table;

import static java.util.Objects.requireNonNull;

import io.annals.schema.Column;
import io.annals.schema.Layout;
import io.annals.schema.Operation;
import io.annals.schema.Recorded;
import io.annals.schema.Row;
import io.annals.schema.Version;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Reads table rows back as the versions that {@link TableFormat} made them from. Many threads may read, while none calls {@link #learn}. */
public final class TableVersions {
    private final MetaNames names;
    private final Map<String, String> sourceNames = new HashMap<>();
    private final Map<TableLayout, Layout> layouts = new ConcurrentHashMap<>();

    public TableVersions(MetaNames names) {
        this.names = names;
    }

    /** Notes a layout of the source, by which a column that was renamed for the table gets its own name back. */
    public void learn(Layout source) {
        source.names().forEach(name -> sourceNames.put(names.tableName(name, source), name));
        layouts.clear();
    }

    public Version version(TableRow row) {
        Layout source = layouts.computeIfAbsent(row.table(), this::source);

        return new Version(
                row.versionId(),
                new Row(source, row.row().copyOfValues(source.columns().size())),
                row.validFrom(),
                row.validTo(),
                row.seq(),
                Operation.of((String) requireNonNull(row.meta(MetaColumn.OPERATION))),
                row.origin(),
                row.meta(MetaColumn.CHANGED_COLUMNS) instanceof List<?> changed ? sourceNames(changed) : null,
                row.meta(MetaColumn.UNKNOWN_COLUMNS) instanceof List<?> unknown ? sourceNames(unknown) : List.of(),
                row.meta(MetaColumn.RECORDED_FROM) instanceof Instant since
                        ? new Recorded(since, (Instant) row.meta(MetaColumn.RECORDED_TO))
                        : null);
    }

    /** Returns the layout of the source's columns in such rows. */
    public Layout source(TableLayout table) {
        return new Layout(
                table.layout().columns().stream()
                        .filter(column -> !table.meta().containsValue(column.name()))
                        .map(column ->
                                new Column(sourceNames.getOrDefault(column.name(), column.name()), column.type()))
                        .toList(),
                sourceNames(table.layout().key()));
    }

    private List<String> sourceNames(List<?> columns) {
        return columns.stream()
                .map(String::valueOf)
                .map(name -> sourceNames.getOrDefault(name, name))
                .toList();
    }
}
