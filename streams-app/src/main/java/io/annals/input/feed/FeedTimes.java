package io.annals.input.feed;

import static java.util.Objects.requireNonNullElse;

import io.annals.schema.BadRecord;
import io.annals.schema.Times;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads one file's times, in the usual spellings or in the configured time_format. Whether 3/2/2026 starts with the day
 * is decided by the file's other dates, and never guessed.
 */
final class FeedTimes {
    private static final Pattern EITHER_ORDER = Pattern.compile("(\\d{1,2})[/-](\\d{1,2})[/-](\\d{4})(?!\\d)(.*)");
    private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
    private static final List<String> UNAMBIGUOUS_DATES = List.of(
            "uuuu-M-d",
            "uuuu/M/d",
            "uuuu.M.d",
            "d.M.uuuu",
            "d MMM uuuu",
            "d-MMM-uuuu",
            "MMM d[,] uuuu",
            "d MMMM uuuu",
            "MMMM d[,] uuuu");
    private static final List<DateTimeFormatter> SPELLINGS = UNAMBIGUOUS_DATES.stream()
            .flatMap(date -> Stream.of(spelling(date, "H", ""), spelling(date, "h", "[ ]a")))
            .toList();

    private final ZoneId zone;
    private final @Nullable DateTimeFormatter timeFormat;
    private boolean dayFirst;
    private boolean monthFirst;

    FeedTimes(ZoneId zone, @Nullable DateTimeFormatter timeFormat) {
        this.zone = zone;
        this.timeFormat = timeFormat;
    }

    private static DateTimeFormatter spelling(String date, String hour, String amOrPm) {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(date + "[['T'][,][ ]" + hour + ":mm[:ss")
                .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                .appendPattern("]" + amOrPm + "[ ][XXX][X]]")
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    /** Notes whether this date shows the day or the month to come first. Call it for all times before reading any. */
    void observe(String text) {
        Matcher date = EITHER_ORDER.matcher(text.strip());
        if (date.matches()) {
            dayFirst |= Integer.parseInt(date.group(1)) > 12;
            monthFirst |= Integer.parseInt(date.group(2)) > 12;
        }
    }

    /** Whether the file leaves open which number of this date is the day. That is the file's fault, not the row's. */
    boolean isAmbiguous(String text) {
        Matcher date = EITHER_ORDER.matcher(text.strip());
        return timeFormat == null
                && dayFirst == monthFirst
                && date.matches()
                && Integer.parseInt(date.group(1)) != Integer.parseInt(date.group(2));
    }

    Instant read(String cell) {
        Instant usual = timeFormat == null ? Times.parseUsual(cell, zone) : null;
        return usual != null
                ? usual
                : parse(cell, this::instant)
                        .orElseThrow(() -> new BadRecord("its time, \"" + StringUtils.abbreviate(cell.strip(), 40)
                                + "\", is in no spelling that is known. Write it as 2026-03-02 09:00:00,"
                                + " or give change_feed a time_format that fits"));
    }

    /** Rewrites a cell in ISO 8601, adding no time or zone. One in no known spelling is left for its type to judge. */
    String respell(String cell) {
        return ISO_DATE.matcher(cell).lookingAt()
                ? cell
                : parse(cell, this::iso).orElse(cell);
    }

    private <T> Optional<T> parse(String cell, Function<TemporalAccessor, T> convert) {
        // Spreadsheets put a narrow space before AM.
        String text = cell.replaceAll("\\h+", " ").strip();
        Matcher date = EITHER_ORDER.matcher(text);
        String yearFirst = date.matches() ? date.replaceFirst(dayFirst ? "$3-$2-$1$4" : "$3-$1-$2$4") : text;
        String normalized = timeFormat == null ? yearFirst.replaceFirst("(?i) ?(UTC|GMT)$", "Z") : text;
        for (DateTimeFormatter spelling : timeFormat == null ? SPELLINGS : List.of(timeFormat)) {
            try {
                return Optional.of(convert.apply(spelling.parse(normalized)));
            } catch (DateTimeException another) {
                // The next spelling may fit.
            }
        }
        return Optional.empty();
    }

    private String iso(TemporalAccessor parsed) {
        Instant instant = instant(parsed);
        if (parsed.query(TemporalQueries.zone()) != null) {
            return instant.toString();
        }
        LocalTime time = parsed.query(TemporalQueries.localTime());
        return LocalDate.from(parsed) + (time == null ? "" : "T" + DateTimeFormatter.ISO_LOCAL_TIME.format(time));
    }

    private Instant instant(TemporalAccessor parsed) {
        LocalTime time = parsed.query(TemporalQueries.localTime());
        // The time is incomplete, as with an hour from 1 to 12 that has no AM or PM.
        if (time == null && parsed.isSupported(ChronoField.MINUTE_OF_HOUR)) {
            throw new DateTimeException("incomplete");
        }
        return LocalDate.from(parsed)
                .atTime(requireNonNullElse(time, LocalTime.MIDNIGHT))
                .atZone(requireNonNullElse(parsed.query(TemporalQueries.zone()), zone))
                .toInstant();
    }
}
