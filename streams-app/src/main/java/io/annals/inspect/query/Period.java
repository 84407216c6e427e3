package io.annals.inspect.query;

import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.postgres.Sql;
import io.annals.schema.Times;
import io.annals.schema.table.MetaColumn;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The time after one moment and up to another, with the SQL for what a key did in it.
 *
 * @param recordedAt when a bitemporal history believed that; null for now
 */
public record Period(Instant from, Instant to, @Nullable Instant recordedAt) {
    /** What a key's versions in a period come to. Only the columns that {@link Field#decides decide} count. */
    public enum Kind {
        /** It had no row at the start, and has one at the end. */
        ADDED,
        /** It had a row at the start, and has none at the end. */
        DELETED,
        /** It has a row at both, and had none at some time between. */
        RETURNED,
        CHANGED,
        /** It had other values in between, and has the same at both. */
        REVERTED,
        /** It had a row only in between. */
        TRANSIENT,
        /** It has new versions, which differ in none of those columns. */
        TOUCHED
    }

    private static final String KIND = """
            CASE WHEN bool_or(early) AND bool_or(lasts) THEN CASE
                WHEN bool_or(breaks AND NOT lasts) THEN 'RETURNED'
                WHEN min(content) FILTER (WHERE early) <> min(content) FILTER (WHERE lasts) THEN 'CHANGED'
                WHEN min(content) <> max(content) THEN 'REVERTED' ELSE 'TOUCHED' END
              WHEN bool_or(lasts) THEN 'ADDED' WHEN NOT bool_or(early) THEN 'TRANSIENT' ELSE 'DELETED' END""";

    public Period {
        if (from.isAfter(to)) {
            throw Problem.usage(
                    "from is " + Times.iso(from) + ", which is later than to, " + Times.iso(to) + ". Swap them");
        }
    }

    boolean has(@Nullable Instant time) {
        return time != null && time.isAfter(from) && !time.isAfter(to);
    }

    /** Adds the condition that a column of {@code t} is in the period. */
    Select addHas(Select select, QueriedTable table, MetaColumn time) {
        String column = table.meta("t", time);
        return select.add(column + " > ?::timestamptz AND " + column + " <= ?::timestamptz", from, to);
    }

    /** Returns a query for the versions of the key {@code k} that start in the period, and for the last before those. */
    Select versions(QueriedTable table) {
        Select before = ofKey(table).add(table.meta("t", MetaColumn.VALID_FROM) + " <= ?::timestamptz", from);
        before.add(" ORDER BY " + table.meta("t", MetaColumn.VALID_FROM) + " DESC, "
                + table.meta("t", MetaColumn.VERSION_SEQ) + " DESC LIMIT 1");
        return table.select().add(before).add(" UNION ALL ").add(addHas(ofKey(table), table, MetaColumn.VALID_FROM));
    }

    private Select ofKey(QueriedTable table) {
        Select select = table.select()
                .add("SELECT * FROM " + table.name().sql() + " t WHERE (" + table.keyColumns("t") + ") = ("
                        + table.keyColumns("k") + ")");
        table.addBelieved(select, recordedAt);
        return select.add(" AND ");
    }

    /** Ends a query over {@link #versions} as {@code t}, and names their order {@code w}. */
    static String window(QueriedTable table) {
        return " t WINDOW w AS (ORDER BY " + table.meta("t", MetaColumn.VALID_FROM, MetaColumn.VERSION_SEQ) + ")";
    }

    /** Returns a query for the {@code kind} of the key {@code k}, and for whether it has {@code varied} in these columns. */
    Select summary(QueriedTable table, List<Field> watched) {
        String start = table.meta("t", MetaColumn.VALID_FROM);
        String end = table.meta("t", MetaColumn.VALID_TO);
        String deleted = "(" + table.meta("t", MetaColumn.IS_DELETED) + "::boolean IS TRUE)";
        String outlasts = "(" + table.hasNoEnd() + " OR " + end + " > ?::timestamptz)";
        return table.select()
                .add("SELECT " + KIND + " AS kind, min(watched) <> max(watched) AS varied FROM (SELECT ")
                .add("NOT " + deleted + " AND " + outlasts + " AS live, ", from)
                .add(start + " <= ?::timestamptz AS early, " + outlasts + " AS lasts, ", from, to)
                .add("lead(" + start + ") OVER w IS DISTINCT FROM " + end + " OR lead(" + deleted
                        + ") OVER w AS breaks, ")
                .add(comparable(table.decidingFields()) + " AS content, " + comparable(watched) + " AS watched FROM ")
                .add(versions(table))
                .add(window(table) + ") v WHERE live");
    }

    private static String comparable(List<Field> fields) {
        return fields.stream()
                .map(field -> (field.hasScale() ? "trim_scale" : "") + "(t." + Sql.name(field.name()) + ")")
                .collect(joining(", ", "ROW(", ")::text COLLATE \"C\""));
    }
}
