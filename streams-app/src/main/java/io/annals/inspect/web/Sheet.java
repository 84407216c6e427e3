package io.annals.inspect.web;

import io.annals.base.Csv;
import io.annals.inspect.query.ChangedKeys;
import io.annals.inspect.query.ColumnDifference;
import io.annals.inspect.query.Field;
import io.annals.inspect.query.KeyVersion;
import io.annals.inspect.query.KeyVersions;
import io.annals.inspect.query.Listing;
import io.annals.inspect.query.QueriedTable;
import io.annals.inspect.query.RowsAsOf;
import io.annals.schema.PgText;
import io.annals.schema.Times;
import io.annals.schema.Values;
import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a listing is laid out as CSV.
 *
 * @param lines gives an item's lines, with cells that a spreadsheet will not take for formulas
 */
record Sheet<T>(Items<T> items, List<String> header, Function<T, Stream<Stream<@Nullable String>>> lines) {
    interface Items<T> {
        void each(long limit, Consumer<T> reader) throws SQLException;
    }

    private static <T> Items<T> all(Listing<T> listing) {
        return (limit, reader) -> listing.each(null, limit, (item, cursor) -> reader.accept(item));
    }

    static Sheet<RowsAsOf.Entry> of(QueriedTable table, RowsAsOf rows) {
        List<String> header = header(table, MetaColumn.VALID_FROM, MetaColumn.VALID_TO);
        return new Sheet<>(
                all(rows),
                header,
                row -> Stream.of(line(table.fields(), row.values(), row.validFrom(), row.validTo())));
    }

    static Sheet<KeyVersion> of(QueriedTable table, KeyVersions versions) {
        return new Sheet<>(
                all(versions),
                header(
                        table,
                        MetaColumn.VERSION_ID,
                        MetaColumn.VALID_FROM,
                        MetaColumn.VALID_TO,
                        MetaColumn.VERSION_SEQ,
                        MetaColumn.IS_DELETED,
                        MetaColumn.OPERATION,
                        MetaColumn.COMMITTED_AT),
                version -> Stream.of(line(
                        table.fields(),
                        version.values(),
                        version.versionId(),
                        version.validFrom(),
                        version.validTo(),
                        version.versionSeq(),
                        version.isDeleted(),
                        version.operation(),
                        version.committedAt())));
    }

    static Sheet<ChangedKeys.Entry> of(QueriedTable table, ChangedKeys changes) {
        return new Sheet<>(
                all(changes),
                differencesHeader(table, "change", "versions"),
                entry -> lines(table, entry.keyValues(), entry.differences(), word(entry.change()), entry.versions()));
    }

    static Sheet<ChangedKeys.KeyStep> ofSteps(QueriedTable table, ChangedKeys changes) {
        return new Sheet<>(
                changes::eachStep,
                differencesHeader(table, "kind", "at", "event"),
                each -> lines(
                        table,
                        each.keyValues(),
                        each.step().differences(),
                        word(each.kind()),
                        each.step().at(),
                        word(each.step().event())));
    }

    private static String word(Enum<?> name) {
        return name.name().toLowerCase(Locale.ROOT);
    }

    private static List<String> differencesHeader(QueriedTable table, String... middle) {
        return Stream.of(
                        table.keyFields().stream().map(Field::name),
                        Stream.of(middle),
                        Stream.of("column", "before", "after"))
                .flatMap(names -> names)
                .toList();
    }

    /** Gives a line for each column that differs, or one line if none does. */
    private static Stream<Stream<@Nullable String>> lines(
            QueriedTable table,
            Map<String, @Nullable String> key,
            List<ColumnDifference> differences,
            Object... middle) {
        Stream<Stream<@Nullable String>> ends = differences.isEmpty()
                ? Stream.of(Arrays.stream(new @Nullable String[3]))
                : differences.stream().map(difference -> {
                    Field field = table.field(difference.column());
                    return Stream.of(
                            cell(field.name()), cell(field, difference.before()), cell(field, difference.after()));
                });
        return ends.map(end -> Stream.concat(line(table.keyFields(), key, middle), end));
    }

    private static List<String> header(QueriedTable table, MetaColumn... meta) {
        return Stream.concat(
                        table.fields().stream().map(Field::name),
                        Stream.of(meta).map(table::nameOf))
                .toList();
    }

    private static Stream<@Nullable String> line(
            List<Field> fields, Map<String, @Nullable String> values, @Nullable Object... more) {
        return Stream.concat(
                fields.stream().map(field -> cell(field, values.get(field.name()))),
                Arrays.stream(more).map(Sheet::cell));
    }

    private static @Nullable String cell(@Nullable Object value) {
        return value == null ? null : Csv.text(Values.isMoment(value) ? Times.iso(value) : PgText.of(value));
    }

    /** Numbers are not escaped, or a negative one would become text. */
    private static @Nullable String cell(Field field, @Nullable String value) {
        return value == null || field.isNumber() ? value : Csv.text(value);
    }
}
