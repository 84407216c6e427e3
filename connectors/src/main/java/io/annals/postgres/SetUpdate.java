package io.annals.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.annals.schema.Casts;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.Times;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableName;
import io.annals.schema.table.TableRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Updates many rows with one statement, each found by its identity. */
final class SetUpdate {
    /** The server multiplies an interval as a double, which holds whole microseconds up to about here. */
    private static final long EXACT_SECONDS = 9_000_000_000L;

    private SetUpdate() {}

    /**
     * Returns the indexes, in the given list, of the versions that the table has and that were updated.
     *
     * @param versions all of one layout
     * @param onlyEnds whether the rows differ from the table's only in being closed
     */
    static BitSet update(
            Connection connection,
            TableName table,
            Map<String, ColumnType> types,
            List<TableRow> versions,
            boolean onlyEnds)
            throws SQLException {
        TableLayout layout = versions.get(0).table();
        List<String> identity = layout.identity();
        List<String> changing = onlyEnds
                ? layout.ends()
                : layout.layout().names().stream()
                        .filter(name -> !identity.contains(name))
                        .toList();
        List<String> columns =
                Stream.concat(identity.stream(), changing.stream()).toList();

        List<Row> rows =
                versions.stream().map(version -> AdoptedForm.of(version, types)).toList();
        List<String> terms = new ArrayList<>();
        List<String> parameters = new ArrayList<>();
        Object[] arrays = new Object[columns.size()];
        for (int i = 0; i < arrays.length; i++) {
            ColumnType type = requireNonNull(types.get(columns.get(i)));
            int index = layout.layout().indexOf(columns.get(i));
            long[] numbers = numbers(rows, index, type);
            String value = numbers != null && type.is(Kind.TIMESTAMPTZ)
                    ? "timestamptz 'epoch' + u.c" + i + " * interval '1 microsecond'"
                    : "u.c" + i + "::" + type.sql();
            terms.add(Sql.name(columns.get(i)) + " = " + value);
            parameters.add(numbers != null ? "?::bigint[]" : "?::text[]");
            arrays[i] = numbers != null ? numbers : texts(rows, index, type);
        }
        String sql = "UPDATE " + table.sql() + " AS t SET "
                + String.join(", ", terms.subList(identity.size(), terms.size()))
                + ", " + Sql.name(layout.name(MetaColumn.LOADED_AT)) + " = now()"
                + " FROM unnest(" + String.join(", ", parameters)
                + ") WITH ORDINALITY AS u("
                + IntStream.range(0, arrays.length).mapToObj(i -> "c" + i).collect(joining(", ")) + ", n)"
                + " WHERE t." + String.join(" AND t.", terms.subList(0, identity.size())) + " RETURNING u.n";

        BitSet found = new BitSet();
        Sql.query(connection, row -> row.getInt(1) - 1, sql, arrays).forEach(found::set);
        return found;
    }

    /** Returns whole numbers, or times as microseconds, which the server need not parse. Null if any value is neither. */
    private static long @Nullable [] numbers(List<Row> rows, int index, ColumnType type) {
        long[] numbers = new long[rows.size()];
        for (int i = 0; i < numbers.length; i++) {
            Object value = Casts.widened(rows.get(i), index, type);
            if (value instanceof Long whole && type.kind().isInteger()) {
                numbers[i] = whole;
            } else if (value instanceof Instant time && Math.abs(time.getEpochSecond()) < EXACT_SECONDS) {
                numbers[i] = Times.micros(time);
            } else {
                return null;
            }
        }
        return numbers;
    }

    private static @Nullable String[] texts(List<Row> rows, int index, ColumnType type) {
        @Nullable String[] texts = new String[rows.size()];
        for (int i = 0; i < texts.length; i++) {
            Object value = Casts.widened(rows.get(i), index, type);
            texts[i] = value == null ? null : PgText.of(value);
        }
        return texts;
    }
}
