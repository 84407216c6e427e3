package io.annals.inspect.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.base.Suggestions;
import io.annals.config.HistoryConfig;
import io.annals.input.KeySpelling;
import io.annals.postgres.Catalog;
import io.annals.postgres.HistoryViews;
import io.annals.postgres.Sql;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Row;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A history's table, in whichever layout it has, with the pieces of SQL that the queries on it share. Conditions take
 * the table's alias to be {@code t}.
 *
 * @param fields the source's columns
 * @param passagesUntil when it stops finding where long values differ, so that the answer still comes
 */
public record QueriedTable(
        Connection connection,
        TableName name,
        TableLayout layout,
        List<Field> fields,
        Values values,
        Instant passagesUntil) {
    /** Whether long values are cut. */
    public enum Values {
        WHOLE,
        ABRIDGED
    }

    private static final int ABRIDGED_LENGTH = 2000;

    public static QueriedTable open(Connection connection, HistoryConfig history, Values values) throws SQLException {
        TableName name = history.table();
        if (!Catalog.isHistory(connection, name)) {
            throw Unanswered.noTable(
                    Catalog.exists(connection, name)
                            ? name + " exists, and Annals did not make it."
                                    + " If it is a dbt snapshot, continue it with annals adopt"
                            : "there is no table " + name
                                    + " yet. annals run makes it when the history's first version comes");
        }
        Map<String, String> types = Catalog.columns(connection, name);
        List<Column> columns = types.entrySet().stream()
                .map(column -> new Column(
                        column.getKey(), ColumnType.parse(column.getValue()).orElse(ColumnType.of(Kind.TEXT))))
                .toList();
        Map<MetaColumn, String> meta =
                new EnumMap<>(history.output().metaNames().names());
        meta.entrySet().removeIf(column -> column.getKey().isExtra() && !types.containsKey(column.getValue()));
        List<String> key = HistoryViews.keyColumns(connection, name);
        for (String column : Stream.concat(key.stream(), meta.values().stream()).toList()) {
            if (!types.containsKey(column)) {
                throw Unanswered.unavailable(name + " has no column " + column
                        + ". Use the layout, snapshot_meta_column_names and bitemporal that it was made with");
            }
        }
        TableLayout layout = new TableLayout(
                new Layout(columns, key), meta, history.output().validToCurrent(), history.byValidTime(), List.of());
        List<Field> fields = Field.of(
                columns.stream()
                        .filter(column -> !meta.containsValue(column.name()))
                        .toList(),
                key,
                history);
        return new QueriedTable(
                connection, name, layout, fields, values, Instant.now().plus(ReadOnlyDatabase.TIME_LIMIT.dividedBy(2)));
    }

    public QueriedTable withoutPassages() {
        return new QueriedTable(connection, name, layout, fields, values, Instant.MIN);
    }

    boolean hasTimeForPassages() {
        return Instant.now().isBefore(passagesUntil);
    }

    boolean mayHaveCut(String value) {
        return values == Values.ABRIDGED && value.length() > ABRIDGED_LENGTH;
    }

    /** Finds a column that a person has named. */
    public Field field(String wanted) {
        List<String> names = fields.stream().map(Field::name).toList();
        if (!names.contains(wanted)) {
            throw Problem.usage(name.name() + " has no column " + wanted + "." + Suggestions.didYouMean(wanted, names));
        }
        return fields.get(names.indexOf(wanted));
    }

    ColumnType typeOf(Field field) {
        return layout.layout().type(layout.layout().indexOf(field.name()));
    }

    List<Field> decidingFields() {
        return fields.stream().filter(Field::decides).toList();
    }

    /** What the table calls a meta column. */
    public String nameOf(MetaColumn column) {
        return layout.name(column);
    }

    boolean isBitemporal() {
        return layout.isBitemporal();
    }

    Select select() {
        return new Select(connection);
    }

    /** Returns SQL for a meta column, which is NULL if the table does not have that column. */
    String meta(String alias, MetaColumn column) {
        return layout.meta().containsKey(column) ? alias + "." + HistoryViews.meta(layout, column) : "NULL";
    }

    String meta(String alias, MetaColumn... columns) {
        return Stream.of(columns).map(column -> meta(alias, column)).collect(joining(", "));
    }

    String hasNoEnd() {
        return HistoryViews.hasNoEnd(layout);
    }

    /** Returns null for an open version, also where the table holds valid_to_current for that. */
    @Nullable
    Instant end(@Nullable Instant validTo) {
        return Objects.equals(validTo, layout.validToCurrent()) ? null : validTo;
    }

    /** Returns SQL for the source's columns as text, which {@link ResultRow#values} reads. */
    String values(String alias) {
        return fields.stream().map(field -> text(alias, field)).collect(joining(", "));
    }

    /** A value that is cut ends in a hash of the whole, so that a change in the rest still shows. */
    private String text(String alias, Field field) {
        String text = alias + "." + Sql.name(field.name()) + "::text";
        return values == Values.WHOLE || field.isKey() || field.isNumber()
                ? text
                : "CASE WHEN length(" + text + ") > " + ABRIDGED_LENGTH + " THEN left(" + text + ", " + ABRIDGED_LENGTH
                        + ") || '... [cut: ' || length(" + text
                        + ") || ' characters, SHA-256 ' || encode(sha256(convert_to(" + text
                        + ", 'UTF8')), 'hex') || ']' ELSE " + text + " END";
    }

    public List<Field> keyFields() {
        return layout.layout().key().stream()
                .flatMap(column -> fields.stream().filter(field -> field.name().equals(column)))
                .toList();
    }

    String keyColumns(String alias) {
        return layout.layout().key().stream()
                .map(column -> alias + "." + Sql.name(column))
                .collect(joining(", "));
    }

    /** Parses a key as a person spells it. */
    public Row readKey(String text) {
        return KeySpelling.read(text, layout.layout(), name.name());
    }

    String spellKey(Map<String, @Nullable String> row) {
        return KeySpelling.spell(layout.layout().key().stream()
                .map(column -> requireNonNull(row.get(column)))
                .toList());
    }

    /** Adds the condition for one key, in a form that the primary key's index can serve. */
    void addKeyCondition(Select select, Row key) {
        String parameters =
                keyFields().stream().map(field -> "?::" + field.type()).collect(joining(", "));
        Object[] parts = layout.layout().key().stream().map(key::value).toArray();
        select.add(" AND (" + keyColumns("t") + ") = (" + parameters + ")", parts);
    }

    /** Adds the condition for the rows that a bitemporal history believed at a time, or without one believes now. */
    void addBelieved(Select select, @Nullable Instant recordedAt) {
        String to = meta("t", MetaColumn.RECORDED_TO);
        if (recordedAt != null) {
            requireBitemporal();
            select.add(" AND " + meta("t", MetaColumn.RECORDED_FROM) + " <= ?::timestamptz", recordedAt);
            select.add(" AND (" + to + " IS NULL OR " + to + " > ?::timestamptz)", recordedAt);
        } else if (isBitemporal()) {
            select.add(" AND " + to + " IS NULL");
        }
    }

    /** Adds a call of the table's own as-of function, so that the answer is the one that a user's SQL gets. */
    void addRowsAsOf(Select select, Instant moment, @Nullable Instant recordedAt) {
        String function = HistoryViews.function(name).sql();
        if (recordedAt == null) {
            select.add(function + "(?::timestamptz)", moment);
        } else {
            requireBitemporal();
            select.add(function + "(?::timestamptz, ?::timestamptz)", moment, recordedAt);
        }
    }

    private void requireBitemporal() {
        if (!isBitemporal()) {
            throw Problem.usage(name.name()
                    + " is not bitemporal, so it does not keep what was believed earlier. Leave the recorded time out");
        }
    }
}
