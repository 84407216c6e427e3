package io.annals.inspect.query;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.postgres.Sql;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The order of a listing, in which a cursor marks a place by the values that an item has in the terms.
 *
 * @param firstMayBeNull whether the first term can be NULL. Such items come last, in either direction
 * @param read takes a cursor apart
 * @param spell makes a cursor from the terms as text
 */
record Order(
        List<Term> terms,
        boolean descending,
        boolean firstMayBeNull,
        Function<String, List<@Nullable Object>> read,
        Function<ResultRow, String> spell) {
    record Term(String sql, String type) {}

    /**
     * The items on one side of a cursor, the nearest first.
     *
     * @param cursor null for the listing's start, or backwards for its end
     * @param limit null for all, in any order
     */
    record Stretch(
            @Nullable String cursor,
            boolean backwards,
            @Nullable Long limit) {
        static Stretch after(@Nullable String cursor, long limit) {
            return new Stretch(cursor, false, limit);
        }
    }

    /** A cursor is then the key, as a person spells it. */
    static Order byKey(QueriedTable table, String alias) {
        return new Order(
                table.keyFields().stream()
                        .map(field -> new Term(alias + "." + Sql.name(field.name()), field.type()))
                        .toList(),
                false,
                false,
                cursor -> {
                    Row key = table.readKey(cursor);
                    return Arrays.asList(key.copyOfValues(key.size()));
                },
                row -> table.spellKey(row.values(table.keyFields())));
    }

    /** A cursor is then a JSON array of texts. */
    static Order by(List<Term> terms, boolean descending, boolean firstMayBeNull) {
        return new Order(terms, descending, firstMayBeNull, cursor -> parts(cursor, terms.size()), row -> {
            List<@Nullable String> parts = new ArrayList<>();
            terms.forEach(term -> parts.add(row.textOrNull()));
            return RawJson.text(parts);
        });
    }

    private static List<@Nullable Object> parts(String cursor, int count) {
        try {
            if (RawJson.parse(cursor) instanceof List<?> parts
                    && parts.size() == count
                    && parts.stream().skip(1).allMatch(String.class::isInstance)) {
                return new ArrayList<>(parts);
            }
            throw unfit(cursor);
        } catch (BadRecord notJson) {
            throw unfit(cursor);
        }
    }

    static Problem unfit(String cursor) {
        return Problem.usage(
                "\"" + cursor + "\" marks no page. It must be the next or the previous of an earlier answer");
    }

    /** The columns that {@link #spell} reads. */
    String columns() {
        return terms.stream().map(term -> "(" + term.sql + ")::text").collect(joining(", "));
    }

    /** Adds a condition to those before it, in a form that an index on the terms can serve. */
    void addBound(Select select, Stretch stretch) {
        if (stretch.cursor == null) {
            return;
        }
        List<@Nullable Object> values = read.apply(stretch.cursor);
        String isNull = terms.get(0).sql + " IS NULL";
        int skipped = firstMayBeNull && values.get(0) == null ? 1 : 0;
        String others;
        if (skipped == 1) {
            others = stretch.backwards ? "NOT " + isNull + " OR " : isNull + " AND ";
        } else {
            others = firstMayBeNull && !stretch.backwards ? isNull + " OR " : "";
        }
        List<Term> compared = terms.subList(skipped, terms.size());
        select.add(
                " AND (" + others + compared.stream().map(Term::sql).collect(joining(", ", "(", ")"))
                        + (descending == stretch.backwards ? " > " : " < ")
                        + compared.stream().map(term -> "?::" + term.type).collect(joining(", ", "(", "))")),
                values.stream()
                        .skip(skipped)
                        .map(value -> requireNonNullElse(value, ""))
                        .toArray());
    }

    /** Adds ORDER BY and LIMIT, if the stretch has a limit. */
    void addLimit(Select select, Stretch stretch) {
        if (stretch.limit != null) {
            select.add(" ORDER BY " + sorting(stretch.backwards) + " LIMIT ?::bigint", stretch.limit);
        }
    }

    String sorting(boolean backwards) {
        String direction = descending == backwards ? "" : " DESC";
        String nulls = !firstMayBeNull ? "" : backwards ? " NULLS FIRST" : " NULLS LAST";
        return terms.stream().map(term -> term.sql + direction + nulls).collect(joining(", "));
    }
}
