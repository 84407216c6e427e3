package io.annals.inspect.query;

import static java.util.Objects.requireNonNull;

import io.annals.postgres.Sql;
import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys that had a version start or end in a period, with what happened to each. Comparing only the rows at its two
 * ends would miss a key that changed and changed back.
 */
public final class ChangedKeys extends Listing<ChangedKeys.Entry> {
    /** What the rows at the period's two ends come to, in all of their columns. */
    public enum Net {
        ADDED,
        REMOVED,
        CHANGED,
        /** The same row at both moments. */
        REVERTED,
        /** No row at either. */
        TRANSIENT
    }

    /**
     * One key.
     *
     * @param versions how many started between the moments
     * @param differences where the key had no row at one moment, its values there count as NULL
     * @param steps the first few, and the last
     */
    public record Entry(
            String key,
            Map<String, @Nullable String> keyValues,
            Net change,
            long versions,
            List<ColumnDifference> differences,
            Period.Kind kind,
            List<Step> steps) {}

    /** A step, for a reader of all of them. */
    public record KeyStep(Map<String, @Nullable String> keyValues, Period.Kind kind, Step step) {}

    /** Which keys are wanted. In the column, a key must have had more than one value. */
    public record Filter(
            Period.@Nullable Kind kind, @Nullable String column) {}

    /** How many of a key's versions are read for an entry, besides its last. */
    private static final int FIRST_VERSIONS = 12;

    private final QueriedTable table;
    private final Period period;
    private final Filter filter;
    private final Order order;

    public ChangedKeys(QueriedTable table, Period period, Filter filter) {
        this.table = table;
        this.period = period;
        this.filter = filter;
        order = Order.byKey(table, "k");
    }

    @Override
    Order order() {
        return order;
    }

    /** Takes a meta column's name, which no key column can have. */
    private String versionCount() {
        return Sql.name(table.nameOf(MetaColumn.VERSION_SEQ));
    }

    @Override
    Select select(String columns, Order.Stretch stretch) {
        Select keys = table.select()
                .add("SELECT " + table.keyColumns("t") + ", count(*) FILTER (WHERE ")
                .add(table.meta("t", MetaColumn.VALID_FROM) + " > ?::timestamptz) AS " + versionCount(), period.from())
                .add(" FROM " + table.name().sql() + " t WHERE (");
        // Each of the three can be looked up in the index on a row's end and start.
        String end = table.meta("t", MetaColumn.VALID_TO);
        period.addHas(keys, table, MetaColumn.VALID_FROM).add(" AND " + end + " IS NULL OR ");
        period.addHas(keys, table, MetaColumn.VALID_FROM).add(" AND " + end + " > ?::timestamptz OR ", period.from());
        period.addHas(keys, table, MetaColumn.VALID_TO).add(" AND NOT (" + table.hasNoEnd() + "))");
        table.addBelieved(keys, period.recordedAt());
        Order inner = Order.byKey(table, "t");
        inner.addBound(keys, stretch);
        keys.add(" GROUP BY " + table.keyColumns("t"));
        Select select = table.select().add("SELECT " + columns + " FROM ");
        if (filter.kind == null && filter.column == null) {
            inner.addLimit(keys, stretch);
            select.add(keys).add(" k");
        } else {
            // Sorted first, so that no more keys are summed up than the page needs.
            addFiltered(select, keys.add(" ORDER BY " + inner.sorting(stretch.backwards())));
        }
        order.addLimit(select, stretch);
        return select;
    }

    private void addFiltered(Select select, Select keys) {
        select.add(keys)
                .add(" k, LATERAL ")
                .add(period.summary(
                        table,
                        Stream.ofNullable(filter.column).map(table::field).toList()))
                .add(filter.column == null ? " s WHERE true" : " s WHERE s.varied");
        if (filter.kind != null) {
            select.add(" AND s.kind = ?", filter.kind.name());
        }
    }

    @Override
    public void each(@Nullable String after, long limit, BiConsumer<Entry, String> reader) throws SQLException {
        List<Step> steps = new ArrayList<>();
        walk(Order.Stretch.after(after, limit), FIRST_VERSIONS, step -> steps.add(step.step), key -> {
            Entry entry = key.entry(List.copyOf(steps));
            steps.clear();
            reader.accept(entry, entry.key);
        });
    }

    /** Passes on every step of up to the limit of keys. */
    public void eachStep(long limit, Consumer<KeyStep> reader) throws SQLException {
        walk(Order.Stretch.after(null, limit), Long.MAX_VALUE, reader, key -> {});
    }

    private interface KeyReader {
        void read(Walk key) throws SQLException;
    }

    private void walk(Order.Stretch stretch, long firstVersions, Consumer<KeyStep> steps, KeyReader done)
            throws SQLException {
        Deque<Walk> current = new ArrayDeque<>(1);
        table.select()
                .add("SELECT k." + versionCount() + ", s.kind, v.* FROM ")
                .add(select("k.*", stretch))
                .add(" k, LATERAL ")
                .add(period.summary(table, List.of()))
                .add(" s, LATERAL (SELECT row_number() OVER w AS \"annals: number\",")
                .add(" lead(true) OVER w IS NULL AS \"annals: last\", " + StoredVersion.columns(table, "t") + " FROM ")
                .add(period.versions(table))
                .add(
                        Period.window(table) + ") v WHERE v.\"annals: number\" <= ?::bigint OR v.\"annals: last\"",
                        firstVersions)
                .add(" ORDER BY " + order.sorting(false) + ", v.\"annals: number\"")
                .each(row -> {
                    Walk fresh = new Walk(row.number(), Period.Kind.valueOf(row.text()), steps);
                    Walk key = current.isEmpty() ? fresh : current.pop();
                    long number = row.number();
                    boolean isLast = row.flag();
                    key.add(number, StoredVersion.read(table, row), isLast);
                    if (isLast) {
                        done.read(key);
                    } else {
                        current.push(key);
                    }
                });
    }

    /** Goes through one key's versions, oldest first. */
    private final class Walk {
        private final long versions;
        private final Period.Kind kind;
        private final Consumer<KeyStep> steps;
        private final Map<String, @Nullable String> keyValues = new LinkedHashMap<>();
        private @Nullable StoredVersion atStart;
        private @Nullable StoredVersion latest;
        private long latestNumber;

        Walk(long versions, Period.Kind kind, Consumer<KeyStep> steps) {
            this.versions = versions;
            this.kind = kind;
            this.steps = steps;
        }

        void add(long number, StoredVersion version, boolean isLast) throws SQLException {
            table.keyFields()
                    .forEach(field ->
                            keyValues.put(field.name(), version.values().get(field.name())));
            long leftOut = number - latestNumber - 1;
            if (version.isInForce(period.from())) {
                atStart = version;
            }
            if (leftOut == 0 && latest != null && !latest.deleted()) {
                addEnd(version.gapAfter(latest));
            }
            if (period.has(version.validFrom())) {
                steps.accept(new KeyStep(keyValues, kind, Step.of(table, latest, version, leftOut)));
            }
            if (isLast && !version.deleted()) {
                addEnd(version.validTo());
            }
            latest = version;
            latestNumber = number;
        }

        private void addEnd(@Nullable Instant end) {
            if (period.has(end)) {
                steps.accept(new KeyStep(keyValues, kind, Step.ofEnd(requireNonNull(end))));
            }
        }

        Entry entry(List<Step> listed) throws SQLException {
            StoredVersion atEnd = requireNonNull(latest).isInForce(period.to()) ? latest : null;
            List<ColumnDifference> differences = ColumnDifference.between(
                    table,
                    table.fields().stream().filter(field -> !field.isKey()).toList(),
                    atStart,
                    atEnd);
            Net net = atStart != null && atEnd != null
                    ? differences.isEmpty() ? Net.REVERTED : Net.CHANGED
                    : atStart != null ? Net.REMOVED : atEnd != null ? Net.ADDED : Net.TRANSIENT;
            return new Entry(table.spellKey(keyValues), keyValues, net, versions, differences, kind, listed);
        }
    }
}
