package io.annals.query;

import io.annals.schema.MetaColumn;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How many versions started in each stretch of time. No index has them by time, so a large table is sampled.
 *
 * @param versions in the whole table
 * @param sampledPercent how much of the table was read; below 100, all counts are estimates
 */
public record Activity(long versions, double sampledPercent, String unit, List<Bucket> buckets) {
    private static final long SAMPLE_BYTES = 64L << 20;
    private static final int MIN_BUCKETS = 14;
    private static final int MAX_BUCKETS = 96;

    /** From its start up to, and without, its end. Snapshot reads count as inserted. */
    public record Bucket(Instant from, Instant to, long inserted, long updated, long deleted) {}

    private record Extent(
            long versions,
            @Nullable Instant first,
            @Nullable Instant last) {}

    public static Activity of(Table table) throws SQLException {
        return of(table, SAMPLE_BYTES);
    }

    static Activity of(Table table, long sampleBytes) throws SQLException {
        long bytes = new Select()
                .add("SELECT pg_relation_size(?::regclass)", table.name().sql())
                .list(table.connection(), Cells::number)
                .get(0);
        double percent = bytes <= sampleBytes ? 100 : 100.0 * sampleBytes / bytes;
        String start = table.meta("t", MetaColumn.VALID_FROM) + "::timestamptz";
        // The first snapshot's rows can be dated far back, and effective dates far ahead. Neither may flatten the rest.
        String past = "isfinite(" + start + ") AND " + start + " <= now()";
        Extent extent = fromSample(
                        new Select()
                                .add("SELECT count(*), coalesce(min(" + start + ") FILTER (WHERE " + past + " AND "
                                        + table.meta("t", MetaColumn.OPERATION) + " <> 'R'), min(" + start
                                        + ") FILTER (WHERE " + past + ")), max("
                                        + start + ") FILTER (WHERE " + past + ")"),
                        table,
                        percent)
                .list(
                        table.connection(),
                        cells -> new Extent(scaled(cells, percent), cells.timeOrNull(), cells.timeOrNull()))
                .get(0);
        if (extent.first == null || extent.last == null) {
            return new Activity(extent.versions, percent, "day", List.of());
        }
        String unit = unit(Duration.between(extent.first, extent.last));
        String step = "interval '1 " + unit + "'";
        String deleted = table.meta("t", MetaColumn.IS_DELETED) + "::boolean";
        String updated = table.meta("t", MetaColumn.OPERATION) + " IS NOT DISTINCT FROM 'U'";
        Select select = new Select()
                .add(
                        "WITH chart AS (SELECT date_trunc('" + unit + "', ?::timestamptz) AS first, date_trunc('" + unit
                                + "', ?::timestamptz) AS last)",
                        extent.first,
                        extent.last)
                .add(" SELECT bucket, bucket + " + step
                        + ", coalesce(inserted, 0), coalesce(updated, 0), coalesce(deleted, 0)"
                        + " FROM chart CROSS JOIN generate_series(greatest(least(first, last - " + (MIN_BUCKETS - 1)
                        + " * " + step + "), last - "
                        + MAX_BUCKETS + " * " + step + "), last, " + step + ") bucket LEFT JOIN (SELECT date_trunc('"
                        + unit + "', " + start + ") AS bucket,"
                        + " count(*) FILTER (WHERE NOT " + deleted + " AND NOT " + updated + ") AS inserted,"
                        + " count(*) FILTER (WHERE NOT " + deleted + " AND " + updated
                        + ") AS updated, count(*) FILTER (WHERE " + deleted + ") AS deleted");
        return new Activity(
                extent.versions,
                percent,
                unit,
                fromSample(select, table, percent)
                        .add(" GROUP BY 1) counts USING (bucket) ORDER BY 1")
                        .list(
                                table.connection(),
                                cells -> new Bucket(
                                        cells.time(),
                                        cells.time(),
                                        scaled(cells, percent),
                                        scaled(cells, percent),
                                        scaled(cells, percent))));
    }

    private static Select fromSample(Select select, Table table, double percent) {
        select.add(
                " FROM " + table.name().sql() + " t TABLESAMPLE SYSTEM (?::real) REPEATABLE (0) WHERE true", percent);
        table.believed(select, "t", null);
        return select;
    }

    private static long scaled(Cells cells, double percent) {
        return Math.round(cells.number() * 100 / percent);
    }

    /** The finest that the span fits in, as PostgreSQL names it. */
    private static String unit(Duration span) {
        return Stream.of(ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS, ChronoUnit.WEEKS, ChronoUnit.MONTHS)
                .filter(unit -> span.dividedBy(unit.getDuration()) < MAX_BUCKETS)
                .findFirst()
                .orElse(ChronoUnit.YEARS)
                .name()
                .toLowerCase(Locale.ROOT)
                .replaceFirst("s$", "");
    }
}
