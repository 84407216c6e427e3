package io.annals.config;

import io.annals.schema.Times;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times as settings spell them. */
public final class Moments {
    /** A literal alone or in a cast, as in to_date('9999-12-31'); not in arithmetic, which would be dropped. */
    private static final Pattern SQL_LITERAL =
            Pattern.compile("[\\w\\s(]*'(\\d[^']*)'[\\w\\s):]*(, *'[A-Za-z][^']*' *\\))?");

    private Moments() {}

    /** A time in the future, plain or in dbt's SQL. */
    public static Optional<Instant> validToCurrent(String text) {
        Matcher sql = SQL_LITERAL.matcher(text);
        return instant(sql.matches() ? sql.group(1) : text).filter(Instant.now()::isBefore);
    }

    static Optional<Instant> instant(String text) {
        return attempt(() -> Times.storable(Times.instant(Times.parseMoment(text), ZoneOffset.UTC)));
    }

    static Optional<ZoneId> zone(String text) {
        return attempt(() -> ZoneId.of(text));
    }

    /** Strict, so that 30 February is not taken for the 28th. */
    static Optional<DateTimeFormatter> format(String pattern) {
        return attempt(() -> new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(pattern)
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT));
    }

    private static <T> Optional<T> attempt(Supplier<T> parse) {
        try {
            return Optional.of(parse.get());
        } catch (DateTimeException | IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }
}
