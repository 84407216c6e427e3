package io.annals.inspect.query;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A query's results, in pages that start at a cursor. In the order of an index, a late page costs no more than the first. */
public abstract class Listing<T> {
    /**
     * One page.
     *
     * @param next the cursor after which the following page begins; null on the last page
     * @param previous the cursor before which the page before ends; null on the first page, and on an empty one
     */
    public record Page<T>(
            List<T> items, @Nullable String next, @Nullable String previous) {}

    /** Which page is wanted: the one after a cursor, the one before a cursor, the last, or else the first. */
    public record Place(@Nullable String after, @Nullable String before, boolean last) {
        public static final Place FIRST = new Place(null, null, false);
    }

    /** How many items there are, and how many of them come before a cursor. */
    public record Count(long total, long before) {}

    abstract Order order();

    /** Returns a query for these columns of a stretch of the items. They may name the order's terms. */
    abstract Select select(String columns, Order.Stretch stretch);

    /** Passes on up to the limit of items, each with its cursor, from the start or from after a cursor. */
    public abstract void each(@Nullable String after, long limit, BiConsumer<T, String> reader) throws SQLException;

    public Page<T> page(Place place, int limit) throws SQLException {
        String after = place.before != null || place.last ? goBack(place.before, limit) : place.after;
        List<T> items = new ArrayList<>();
        List<String> cursors = new ArrayList<>();
        each(after, limit + 1L, (item, cursor) -> {
            items.add(item);
            cursors.add(cursor);
        });
        return new Page<>(
                items.subList(0, Math.min(limit, items.size())),
                items.size() > limit ? cursors.get(limit - 1) : null,
                after == null || items.isEmpty() ? null : cursors.get(0));
    }

    /** Returns the cursor after which so many items come before this one, or before the end. Null is the start. */
    @Nullable
    String goBack(@Nullable String cursor, int items) throws SQLException {
        List<String> earlier = select(order().columns(), new Order.Stretch(cursor, true, items + 1L))
                .list(order().spell());
        return earlier.size() > items ? earlier.get(items) : null;
    }

    public Count count(@Nullable String cursor) throws SQLException {
        return new Count(countBefore(null), cursor == null ? 0 : countBefore(cursor));
    }

    private long countBefore(@Nullable String cursor) throws SQLException {
        return select("true", new Order.Stretch(cursor, true, null)).count();
    }
}
