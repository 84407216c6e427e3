package io.annals.inspect.query;

import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The table's rows at a moment. */
public final class RowsAsOf extends Listing<RowsAsOf.Entry> {
    public record Entry(
            String key, Instant validFrom, @Nullable Instant validTo, Map<String, @Nullable String> values) {}

    private final QueriedTable table;
    private final Instant moment;
    private final @Nullable Instant recordedAt;
    private final RowFilter filter;
    private final Order order;

    public RowsAsOf(QueriedTable table, Instant moment, @Nullable Instant recordedAt, RowFilter filter) {
        this.table = table;
        this.moment = moment;
        this.recordedAt = recordedAt;
        this.filter = filter;
        order = filter.order(table);
    }

    @Override
    Order order() {
        return order;
    }

    @Override
    Select select(String columns, Order.Stretch stretch) {
        Select rows = table.select().add("SELECT * FROM ");
        table.addRowsAsOf(rows, moment, recordedAt);
        filter.addConditions(rows.add(" t WHERE true"), table);
        order.addBound(rows, stretch);
        // OFFSET keeps the planner from looking for rare rows in the key's order, which jumps all over the table.
        Select select = table.select()
                .add("SELECT " + columns + " FROM ")
                .add(rows.add(filter.keepsAll() ? "" : " OFFSET 0"))
                .add(" t");
        order.addLimit(select, stretch);
        return select;
    }

    @Override
    public void each(@Nullable String after, long limit, BiConsumer<Entry, String> reader) throws SQLException {
        String columns = table.values("t") + ", " + table.meta("t", MetaColumn.VALID_FROM, MetaColumn.VALID_TO);
        // Spelt only after the limit, and not for every row that is sorted.
        table.select()
                .add("SELECT " + columns + ", " + order.columns() + " FROM ")
                .add(select("*", Order.Stretch.after(after, limit)))
                .add(" t ORDER BY " + order.sorting(false))
                .each(row -> {
                    Map<String, @Nullable String> values = row.values(table.fields());
                    reader.accept(
                            new Entry(table.spellKey(values), row.time(), table.end(row.timeOrNull()), values),
                            order.spell().apply(row));
                });
    }

    /** Returns when the history's first version starts, if that is after the moment. Nothing is known of the rows then. */
    public @Nullable Instant laterBeginning() throws SQLException {
        Select select = table.select()
                .add("SELECT min(" + table.meta("t", MetaColumn.VALID_FROM) + ") FROM "
                        + table.name().sql() + " t WHERE true");
        table.addBelieved(select, recordedAt);
        return select.list(row -> Optional.ofNullable(row.timeOrNull()))
                .get(0)
                .filter(moment::isBefore)
                .orElse(null);
    }
}
