package io.annals.schema.table;

import static java.util.Objects.requireNonNull;

import io.annals.schema.Column;
import io.annals.schema.Layout;
import io.annals.schema.Names;
import io.annals.schema.Origin;
import io.annals.schema.Row;
import io.annals.schema.Version;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Turns versions into table rows: the source's columns, then the meta columns. For many threads. */
public final class TableFormat {
    private final MetaNames names;

    private final @Nullable Instant validToCurrent;
    private final boolean byValidTime;
    private final List<Map<String, String>> renames;
    private final List<MetaColumn> meta;
    private final Map<Layout, TableLayout> layouts = new ConcurrentHashMap<>();

    public TableFormat(MetaNames names, @Nullable Instant validToCurrent, Set<MetaColumn> extras, boolean byValidTime) {
        this(names, validToCurrent, extras, byValidTime, List.of());
    }

    /** For the renames, see {@link TableLayout}. */
    public TableFormat(
            MetaNames names,
            @Nullable Instant validToCurrent,
            Set<MetaColumn> extras,
            boolean byValidTime,
            List<Map<String, String>> renames) {
        this.renames = renames;
        this.byValidTime = byValidTime;
        this.names = names;
        this.validToCurrent = validToCurrent;
        this.meta = names.names().keySet().stream()
                .filter(column -> column != MetaColumn.LOADED_AT && (!column.isExtra() || extras.contains(column)))
                .toList();
    }

    /** Returns the index of the column that a setting names, by its name in the source or in the table, or -1. */
    public static int find(String wanted, Layout source) {
        return Names.match(wanted, source.names())
                .map(source::indexOf)
                .orElseGet(
                        () -> MetaNames.PLAIN.tableNames(source.names(), source).indexOf(wanted));
    }

    public TableRow row(Version version) {
        Row source = version.row();
        TableLayout table = layout(source.layout());
        @Nullable Object[] values = source.copyOfValues(source.size() + meta.size());
        for (int i = 0; i < meta.size(); i++) {
            values[source.size() + i] = value(meta.get(i), version);
        }
        return new TableRow(table, new Row(table.layout(), values));
    }

    public TableLayout layout(Layout source) {
        return layouts.computeIfAbsent(source, this::layOut);
    }

    private TableLayout layOut(Layout source) {
        List<Column> columns = new ArrayList<>();
        source.columns()
                .forEach(column -> columns.add(new Column(names.tableName(column.name(), source), column.type())));
        meta.forEach(
                column -> columns.add(new Column(requireNonNull(names.names().get(column)), column.type())));
        Map<MetaColumn, String> present = new EnumMap<>(names.names());
        present.keySet().removeIf(column -> !meta.contains(column) && column != MetaColumn.LOADED_AT);
        return new TableLayout(
                new Layout(columns, names.tableNames(source.key(), source)),
                present,
                validToCurrent,
                byValidTime,
                renames);
    }

    private @Nullable Object value(MetaColumn column, Version version) {
        Origin origin = version.origin();
        return switch (column) {
            case VERSION_ID -> version.id();
            case VALID_FROM, DBT_UPDATED_AT -> version.validFrom();
            case VALID_TO -> version.validTo() == null ? validToCurrent : version.validTo();
            case VERSION_SEQ -> (long) version.seq();
            case RECORDED_FROM -> requireNonNull(version.recorded()).from();
            case RECORDED_TO -> requireNonNull(version.recorded()).to();
            case IS_CURRENT -> version.isOpen() && !version.isTombstone();
            case IS_DELETED -> version.isTombstone();
            case OPERATION -> version.operation().code();
            case COMMITTED_AT -> origin.isImported() ? null : origin.time();
            case SOURCE_POSITION -> origin.position();
            case KAFKA_PARTITION ->
                origin.isImported() || origin.home() == null
                        ? null
                        : (Object) origin.home().longValue();
            case KAFKA_OFFSET -> origin.offset();
            case CHANGED_COLUMNS ->
                version.changedColumns() == null
                        ? null
                        : names.tableNames(
                                version.changedColumns(), version.row().layout());
            case UNKNOWN_COLUMNS ->
                names.tableNames(version.unknownColumns(), version.row().layout());
            case SOURCE_TX_ID -> origin.transaction();
            case LOADED_AT -> null;
        };
    }
}
