package io.annals.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.schema.BadRecord;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.TextValues;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** For Jazzer. Any text, read as a query, must give values, bad records, or a mistake with its place. */
public final class QueryFuzzTarget {
    private static final Layout LAYOUT = new Layout(
            Samples.TYPES.entrySet().stream()
                    .map(type -> new Column(
                            type.getKey(), ColumnType.parse(type.getValue()).orElseThrow()))
                    .toList(),
            List.of());

    private static final List<Row> ROWS =
            Stream.of(1, 2, 3, 4).map(Random::new).map(QueryFuzzTarget::row).toList();

    private QueryFuzzTarget() {}

    private static Row row(Random random) {
        return new Row(
                LAYOUT,
                LAYOUT.columns().stream().map(column -> value(column, random)).toArray());
    }

    /** Some samples are in a spelling that only PostgreSQL reads, and those are NULL here. */
    private static Object value(Column column, Random random) {
        try {
            return TextValues.read(column.type(), Samples.value(column.name(), random), ZoneOffset.UTC);
        } catch (BadRecord unread) {
            return null;
        }
    }

    public static void fuzzerTestOneInput(byte[] text) {
        try {
            Selection selection = Query.parse(new String(text, UTF_8)).resolve(LAYOUT.names());
            Stream.concat(selection.filters().stream(), selection.outputs().stream())
                    .map(formula -> formula.compile(LAYOUT))
                    .forEach(expression -> ROWS.forEach(row -> evaluate(expression, row)));
        } catch (SqlError refused) {
            // That is how a query is to be refused.
        }
    }

    private static void evaluate(Expression expression, Row row) {
        try {
            Object value = expression.evaluate(row);
            if (value != null) {
                PgText.of(value);
            }
        } catch (BadRecord failed) {
            // That is how a row is to be refused.
        }
    }
}
