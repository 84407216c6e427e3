package io.annals.inspect.query;

import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one transaction of the source has done to a history, in the key's order. */
public final class TransactionChanges extends Listing<TransactionChanges.Entry> {
    /** One version's part in it. {@code byId} says whether it has the transaction's id, and not only its commit time. */
    public record Entry(String key, boolean byId, List<Step> steps) {}

    private final QueriedTable table;
    private final Instant committedAt;
    private final @Nullable String id;
    private final Order order;

    /** The transaction's id is null if it is not known. */
    public TransactionChanges(QueriedTable table, Instant committedAt, @Nullable String id) {
        this.table = table;
        this.committedAt = committedAt;
        this.id = id;
        order = Order.by(
                Stream.concat(
                                Order.byKey(table, "t").terms().stream(),
                                Stream.of(
                                        new Order.Term(table.meta("t", MetaColumn.VALID_FROM), "timestamptz"),
                                        new Order.Term(table.meta("t", MetaColumn.VERSION_SEQ), "integer")))
                        .toList(),
                false,
                false);
    }

    @Override
    Order order() {
        return order;
    }

    /** An id is used again after a while, and in MySQL the changes of one transaction can differ in their times. */
    private Select opens() {
        String time = table.meta("t", MetaColumn.COMMITTED_AT);
        Select opens = table.select();
        if (id == null) {
            return opens.add(time + " = ?::timestamptz", committedAt);
        }
        return opens.add("coalesce(" + table.meta("t", MetaColumn.SOURCE_TX_ID) + " = ?::text AND " + time, id)
                .add(
                        " BETWEEN ?::timestamptz - interval '1 day' AND ?::timestamptz + interval '1 day'",
                        committedAt,
                        committedAt)
                .add(", " + time + " = ?::timestamptz)", committedAt);
    }

    /** A delete that only closes a version leaves nothing but its time. */
    private Select ends() {
        String end = table.meta("t", MetaColumn.VALID_TO);
        return table.select()
                .add(
                        end + " = ?::timestamptz AND NOT EXISTS (SELECT FROM "
                                + table.name().sql() + " n WHERE ",
                        committedAt)
                .add(isNeighbour(">") + " AND " + table.meta("n", MetaColumn.VALID_FROM) + " = " + end + ")");
    }

    /** Whether {@code n} is a later or an earlier version of the key of {@code t}. */
    private String isNeighbour(String side) {
        return "(" + table.keyColumns("n") + ") = (" + table.keyColumns("t") + ") AND (" + place("n") + ") " + side
                + " (" + place("t") + ") AND " + table.meta("n", MetaColumn.RECORDED_TO) + " IS NULL";
    }

    private String place(String alias) {
        return table.meta(alias, MetaColumn.VALID_FROM, MetaColumn.VERSION_SEQ);
    }

    @Override
    Select select(String columns, Order.Stretch stretch) {
        // OFFSET keeps the planner from walking the whole table in the key's order, for the sake of a few rows.
        Select matches = table.select()
                .add("SELECT * FROM " + table.name().sql() + " t WHERE (")
                .add(opens())
                .add(" OR ")
                .add(ends())
                .add(")");
        table.addBelieved(matches, null);
        Select select = table.select()
                .add("SELECT " + columns + " FROM ")
                .add(matches.add(" OFFSET 0"))
                .add(" t WHERE true");
        order.addBound(select, stretch);
        order.addLimit(select, stretch);
        return select;
    }

    @Override
    public void each(@Nullable String after, long limit, BiConsumer<Entry, String> reader) throws SQLException {
        table.select()
                .add("SELECT " + order.columns() + ", " + table.meta("t", MetaColumn.SOURCE_TX_ID) + " IS NOT NULL, ")
                .add(opens())
                .add(", ")
                .add(ends())
                .add(", " + StoredVersion.columns(table, "t") + ", " + table.meta("e", MetaColumn.VALID_FROM))
                .add(" IS NOT NULL, " + StoredVersion.columns(table, "e") + " FROM ")
                .add(select("*", Order.Stretch.after(after, limit)))
                .add(" t LEFT JOIN LATERAL (SELECT * FROM " + table.name().sql() + " n WHERE " + isNeighbour("<"))
                .add(" ORDER BY " + table.meta("n", MetaColumn.VALID_FROM) + " DESC, "
                        + table.meta("n", MetaColumn.VERSION_SEQ))
                .add(" DESC LIMIT 1) e ON true ORDER BY " + order.sorting(false))
                .each(row -> {
                    String cursor = order.spell().apply(row);
                    reader.accept(read(row), cursor);
                });
    }

    private Entry read(ResultRow row) throws SQLException {
        boolean hasId = row.flag();
        boolean opens = row.flag();
        boolean ends = row.flag();
        StoredVersion version = StoredVersion.read(table, row);
        StoredVersion earlier = row.flag() ? StoredVersion.read(table, row) : null;
        List<Step> steps = new ArrayList<>();
        if (opens) {
            steps.add(Step.of(table, earlier, version, 0));
        }
        if (ends) {
            steps.add(Step.ofEnd(committedAt));
        }
        return new Entry(table.spellKey(version.values()), id != null && hasId && opens, steps);
    }
}
