package io.annals.inspect.query;

import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How many versions started in each stretch of time. A large table is sampled.
 *
 * @param versions how many the whole table has
 * @param sampledPercent how much of the table was read; below 100, all counts are estimates
 * @param earlier how many versions started before the first bucket
 */
public record Activity(long versions, double sampledPercent, String unit, List<Bucket> buckets, long earlier) {
    private static final long SAMPLE_BYTES = 64L << 20;
    private static final Duration LONG_PAUSE = Duration.ofDays(90);
    private static final int MIN_BUCKETS = 14;
    private static final int MAX_BUCKETS = 96;
    private static final String COUNTS = """
            WITH chart AS (SELECT date_trunc('%1$s', ?::timestamptz) AS first,
              date_trunc('%1$s', ?::timestamptz) AS last, interval '1 %1$s' AS step)
            SELECT bucket, bucket + step, coalesce(inserted, 0), coalesce(updated, 0), coalesce(deleted, 0)
            FROM chart CROSS JOIN generate_series(
              greatest(least(first, last - %2$s * step), last - %3$s * step), last, step) bucket
            LEFT JOIN (SELECT date_trunc('%1$s', %4$s) AS bucket,
              count(*) FILTER (WHERE NOT %5$s AND %6$s IS DISTINCT FROM 'U') AS inserted,
              count(*) FILTER (WHERE NOT %5$s AND %6$s = 'U') AS updated, count(*) FILTER (WHERE %5$s) AS deleted""";

    /** One stretch of time, which includes its start but not its end. Snapshot reads count as inserted. */
    public record Bucket(Instant from, Instant to, long inserted, long updated, long deleted) {}

    /** The versions that started on one day, with the first that is no snapshot read. */
    private record Day(
            long versions, Instant first, @Nullable Instant firstChange, Instant last) {}

    public static Activity of(QueriedTable table) throws SQLException {
        Select size = table.select()
                .add("SELECT pg_relation_size(?::regclass)", table.name().sql());
        long bytes = size.list(ResultRow::number).get(0);
        double percent = bytes <= SAMPLE_BYTES ? 100 : 100.0 * SAMPLE_BYTES / bytes;
        String start = table.meta("t", MetaColumn.VALID_FROM) + "::timestamptz";
        String operation = table.meta("t", MetaColumn.OPERATION);
        // Only the past counts: effective dates can lie far ahead, and would flatten the rest of the chart.
        String past = "isfinite(" + start + ") AND " + start + " <= now()";
        Select byDay = table.select().add("""
                SELECT count(*), min(%1$s) FILTER (WHERE %2$s), min(%1$s) FILTER (WHERE %2$s AND %3$s <> 'R'),
                  max(%1$s) FILTER (WHERE %2$s)""".formatted(start, past, operation));
        addSample(byDay, table, percent);
        List<Day> days = new ArrayList<>();
        AtomicLong versions = new AtomicLong();
        byDay.add(" GROUP BY " + start + "::date ORDER BY 2").each(row -> {
            long count = scaled(row, percent);
            versions.addAndGet(count);
            Instant first = row.timeOrNull();
            if (first != null) {
                days.add(new Day(count, first, row.timeOrNull(), row.time()));
            }
        });
        if (days.isEmpty()) {
            return new Activity(versions.get(), percent, "day", List.of(), 0);
        }
        Instant last = days.get(days.size() - 1).last;
        Instant first = first(days, last);
        String unit = unit(Duration.between(first, last));
        String deleted = table.meta("t", MetaColumn.IS_DELETED) + "::boolean";
        String sql = COUNTS.formatted(unit, MIN_BUCKETS - 1, MAX_BUCKETS, start, deleted, operation);
        Select counts = table.select().add(sql, first, last);
        addSample(counts, table, percent);
        counts.add(" GROUP BY 1) counts USING (bucket) ORDER BY 1");
        List<Bucket> buckets = counts.list(row ->
                new Bucket(row.time(), row.time(), scaled(row, percent), scaled(row, percent), scaled(row, percent)));
        long drawn = buckets.stream()
                .mapToLong(bucket -> bucket.inserted + bucket.updated + bucket.deleted)
                .sum();
        boolean drawsAll = !days.get(0).first.isBefore(buckets.get(0).from);
        return new Activity(versions.get(), percent, unit, buckets, drawsAll ? 0 : Math.max(1, total(days) - drawn));
    }

    private static long total(List<Day> days) {
        return days.stream().mapToLong(Day::versions).sum();
    }

    /**
     * Returns where the chart starts. It leaves out a few versions that lie long before the rest, and snapshot reads that
     * are dated so far back that the changes would get under a tenth of it.
     */
    private static Instant first(List<Day> days, Instant last) {
        long few = Math.max(1, total(days) / 5);
        int kept = 0;
        long passed = days.get(0).versions;
        for (int i = 1; i < days.size() && passed <= few; passed += days.get(i++).versions) {
            Duration empty = Duration.between(days.get(i - 1).last, days.get(i).first);
            if (empty.compareTo(LONG_PAUSE) > 0
                    && empty.compareTo(Duration.between(days.get(i).first, last).multipliedBy(3)) > 0) {
                kept = i;
            }
        }
        Instant first = days.get(kept).first;
        return days.stream()
                .skip(kept)
                .flatMap(day -> Stream.ofNullable(day.firstChange))
                .findFirst()
                .filter(change ->
                        Duration.between(change, last).multipliedBy(10).compareTo(Duration.between(first, last)) < 0)
                .orElse(first);
    }

    private static void addSample(Select select, QueriedTable table, double percent) {
        select.add(
                " FROM " + table.name().sql() + " t TABLESAMPLE SYSTEM (?::real) REPEATABLE (0) WHERE true", percent);
        table.addBelieved(select, null);
    }

    private static long scaled(ResultRow row, double percent) {
        return Math.round(row.number() * 100 / percent);
    }

    /** Returns PostgreSQL's name for the finest unit in which the span fits the chart. */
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
