package io.annals.input.debezium;

import static java.util.Objects.requireNonNull;

import io.annals.base.Suggestions;
import io.annals.history.model.ColumnNames;
import io.annals.input.stage.Hashing;
import io.annals.input.stage.Stage;
import io.annals.input.stage.StageSettings;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Names;
import io.annals.schema.connect.Decoding;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that say how a history reads its records.
 *
 * @param uniqueKey the history's key columns; empty to use the fields of the Kafka key
 * @param columns the columns to store, each stored name with its source name; empty to store all
 * @param placeholder what the connector sends for a value that it could not read
 * @param captured whether Annals runs the connector, and so knows its settings to be sound
 * @param names what the fields of a record are called today. The other settings have today's names.
 * @param unsent the columns that the source has, and does not log
 * @param stage what becomes of a row once its columns are picked. If that has SQL, the key and the types are named as in its result, and omitCols are those
 *     that it does not name.
 * @param cells how each column is read where all values come as text; null for Debezium's records
 */
public record SourceSettings(
        List<String> uniqueKey,
        Map<String, String> columns,
        List<String> omitCols,
        Map<String, TypeHint> columnTypes,
        String placeholder,
        boolean captured,
        ColumnNames names,
        List<String> unsent,
        StageSettings stage,
        @Nullable Function<String, Decoding> cells) {

    public static final String DEFAULT_PLACEHOLDER = "__debezium_unavailable_value";

    /** Returns these settings, which are as the user wrote them, with today's names for the columns. */
    public SourceSettings following(ColumnNames today, List<String> unlogged) {
        UnaryOperator<String> stored = name -> storedToday(name, today);
        Map<String, String> sources = new LinkedHashMap<>();
        columns.forEach((name, source) -> {
            String now = today.ofSetting(source);
            sources.put(name.equals(source) && !now.equals(source) ? today.formerly(name) : name, now);
        });
        Map<String, TypeHint> hints = new LinkedHashMap<>();
        columnTypes.forEach((name, hint) -> hints.put(stored.apply(name), hint));
        return new SourceSettings(
                uniqueKey.stream().map(stored).toList(),
                sources,
                columns.isEmpty()
                        ? omitCols.stream().flatMap(today::ofOmitted).distinct().toList()
                        : omitCols,
                hints,
                placeholder,
                captured,
                today,
                unlogged,
                stage.following(today::ofSetting, stored),
                cells);
    }

    /** Returns today's name for a stored column that a setting names. */
    public String storedToday(String name, ColumnNames today) {
        return keepsName(name) ? name : today.ofSetting(name);
    }

    /** Whether a stored column keeps its name when the source renames it, as those do that {@code columns} or {@code sql} names. */
    public boolean keepsName(String stored) {
        return keepsAllNames() || stage.names(stored);
    }

    public boolean keepsAllNames() {
        return !columns.isEmpty() || !stage.passesUnnamed();
    }

    public Hashing hashing() {
        return stage.hashing();
    }

    /** Returns these settings for older changes of the history, which need no advice on a connector. */
    public SourceSettings forOlderChanges(List<String> key, @Nullable Function<String, Decoding> asText) {
        return new SourceSettings(key, columns, omitCols, columnTypes, placeholder, true, names, unsent, stage, asText);
    }

    /** Returns the columns of a source's table that are stored, or that the SQL can read, with their names and types there. */
    public Map<String, Column> pick(Map<String, ColumnType> table) {
        List<String> all = List.copyOf(table.keySet());
        Map<String, String> picked = new LinkedHashMap<>();
        all.stream()
                .filter(column -> !unsent.contains(column))
                .forEach(column -> storedNameOf(column, all).ifPresent(name -> picked.put(column, name)));
        Map<String, Column> typed = new LinkedHashMap<>();
        picked.forEach((column, name) -> typed.put(
                column,
                new Column(
                        name,
                        hintFor(name, picked.values()).map(TypeHint::type).orElse(requireNonNull(table.get(column))))));
        return typed;
    }

    /** Returns the entry of column_types that says how one of these picked columns is decoded. */
    public Optional<TypeHint> hintFor(String column, Collection<String> picked) {
        return columnTypes.entrySet().stream()
                .filter(entry ->
                        typedColumn(entry.getKey(), entry.getValue(), picked).equals(Optional.of(column)))
                .map(Map.Entry::getValue)
                .reduce((earlier, later) -> later);
    }

    /** An entry that tells an encoding is for the source's column, even if the SQL computes one of that name. */
    private Optional<String> typedColumn(String entry, TypeHint hint, Collection<String> picked) {
        return stage.typedColumn(entry)
                .or(() -> Optional.of(entry).filter(any -> hint.encoding() != TypeHint.Encoding.NATURAL))
                .flatMap(name -> Names.match(name, picked));
    }

    /**
     * Fits the stage to the columns that {@link #storedName} picks. Throws {@link UnfitSetting} if it has no key then.
     *
     * @param key the history's key; empty for the copies of the Kafka key's columns
     */
    public Stage stageFor(List<Column> picked, List<String> key, List<String> kafkaKey, boolean inferred) {
        List<String> present = picked.stream().map(Column::name).toList();
        Map<String, Decoding> others = new HashMap<>();
        columnTypes.forEach((entry, hint) -> {
            if (typedColumn(entry, hint, present).isEmpty()) {
                others.put(
                        entry,
                        hint.encoding() == TypeHint.Encoding.NATURAL
                                ? Decoding.castTo(hint.type())
                                : hint.decoding(null));
            }
        });
        return new Stage(stage, picked, key, kafkaKey, others, inferred);
    }

    /** Whether some of what a record holds must not be kept anywhere. */
    public boolean omits() {
        return !columns.isEmpty() || !omitCols.isEmpty() || stage.reshapes();
    }

    /** Returns a warning for each name in omit_cols that the source lacks: a misspelt column would be stored. */
    public Stream<String> unknownOmissions(List<String> sourceColumns) {
        return absentOmissions(sourceColumns)
                .map(name -> "omit_cols names \"" + name + "\", but the source has no such column."
                        + Suggestions.didYouMean(name, sourceColumns));
    }

    /** Returns the names in omit_cols that the source lacks, and that are not merely the former names of omitted columns. */
    private Stream<String> absentOmissions(List<String> sourceColumns) {
        List<String> known =
                Stream.concat(sourceColumns.stream(), columns.keySet().stream()).toList();
        return omitCols.stream()
                .filter(name ->
                        names.ofOmitted(name).noneMatch(any -> known.stream().anyMatch(any::equalsIgnoreCase)));
    }

    /** Returns each stored column that a name in omit_cols seems to be meant for, with that name. */
    public Map<String, String> misspeltOmissions(List<String> sourceColumns) {
        Map<String, String> meant = new LinkedHashMap<>();
        absentOmissions(sourceColumns)
                .forEach(name -> sourceColumns.stream()
                        .filter(column -> storedName(column, sourceColumns)
                                .filter(stored -> Suggestions.isTypo(name, stored))
                                .isPresent())
                        .forEach(column -> meant.putIfAbsent(column, name)));
        return meant;
    }

    /** As {@link #storedName}, for a column as the source's catalog names it, to which renamed_cols may give yet another name. */
    public Optional<String> storedNameOf(String column, List<String> sourceColumns) {
        List<String> today = names.asConfigured(sourceColumns);
        return storedName(today.get(sourceColumns.indexOf(column)), today);
    }

    /** Returns one of these former columns that omit_cols names. Under {@code columns} there is none, since no new column is stored. */
    public Optional<String> omittedAmong(List<String> gone) {
        return gone.stream()
                .filter(name -> columns.isEmpty() && isOmitted(name, gone))
                .findFirst();
    }

    /** Returns the name under which a column arrives in a record with these fields. */
    String field(String sourceName, List<String> fields) {
        List<String> today = names.today(fields);
        return Names.match(sourceName, today)
                .map(name -> fields.get(today.indexOf(name)))
                .orElse(sourceName);
    }

    /** Returns the source's name for a stored column, or for the one column that it is computed from. */
    public String sourceName(String stored) {
        List<String> inputs = sourceNames(stored);
        return inputs.size() == 1 ? inputs.get(0) : stored;
    }

    List<String> sourceNames(String stored) {
        return columns.isEmpty() ? stage.inputsOf(stored) : List.of(columns.getOrDefault(stored, stored));
    }

    /** Returns the name under which one of the source's columns is stored, or is read by the SQL. Empty if it is left out. */
    public Optional<String> storedName(String source, Collection<String> sourceColumns) {
        Optional<String> stored = columns.isEmpty()
                ? Optional.of(source)
                : columns.entrySet().stream()
                        .filter(column ->
                                Names.match(column.getValue(), sourceColumns).equals(Optional.of(source)))
                        .map(column -> column.getKey().equals(column.getValue()) ? source : column.getKey())
                        .findFirst();
        return stored.filter(name -> !isOmitted(name, sourceColumns))
                .filter(name -> !stage.isShadowed(name))
                .map(stage::nameInSql);
    }

    /** When only case tells two columns apart and neither is named exactly, both stay out. */
    private boolean isOmitted(String name, Collection<String> sourceColumns) {
        return omitCols.stream()
                .anyMatch(omitted ->
                        omitted.equals(name) || (omitted.equalsIgnoreCase(name) && !sourceColumns.contains(omitted)));
    }
}
