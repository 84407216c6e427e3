package io.annals.schema;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts times to and from numbers and ISO 8601, at PostgreSQL's resolution of a microsecond. */
public final class Times {
    public static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final long MICROS_PER_SECOND = 1_000_000;
    /** 4714-11-24 BC, the first day that PostgreSQL has. */
    private static final long FIRST_DAY = -2_440_588;

    private static final long LAST_DAY = 2_145_042_905;
    private static final long LAST_SECOND = Long.MAX_VALUE / MICROS_PER_SECOND - 1;

    private static final Pattern OFFSET_WITHOUT_COLON = Pattern.compile("([+-]\\d\\d)(\\d\\d)$");

    private Times() {}

    public static Instant ofMicros(long micros) {
        return Instant.ofEpochSecond(
                Math.floorDiv(micros, MICROS_PER_SECOND), Math.floorMod(micros, MICROS_PER_SECOND) * 1000);
    }

    public static long micros(Instant finite) {
        return finite.getEpochSecond() * MICROS_PER_SECOND + finite.getNano() / 1000;
    }

    public static long micros(LocalTime time) {
        return time.equals(LocalTime.MAX) ? MICROS_PER_DAY : time.toNanoOfDay() / 1000;
    }

    public static LocalTime timeOfMicros(long micros) {
        return micros == MICROS_PER_DAY ? LocalTime.MAX : LocalTime.ofNanoOfDay(Math.multiplyExact(micros, 1000));
    }

    /** Returns 1 for infinity, -1 for -infinity, and 0 for any other value. */
    public static int infinity(Object value) {
        if (value instanceof Instant instant) {
            return instant.equals(Instant.MAX) ? 1 : instant.equals(Instant.MIN) ? -1 : 0;
        }
        if (value.equals(LocalDateTime.MAX) || value.equals(LocalDate.MAX)) {
            return 1;
        }
        return value.equals(LocalDateTime.MIN) || value.equals(LocalDate.MIN) ? -1 : 0;
    }

    /** Returns the instant of a date, timestamp or timestamptz. The first two are taken to be in the given zone. */
    public static Instant instant(Object moment, ZoneId zone) {
        int infinity = infinity(moment);
        if (infinity != 0) {
            return infinity > 0 ? Instant.MAX : Instant.MIN;
        }
        if (moment instanceof LocalDate date) {
            return date.atStartOfDay(zone).toInstant();
        }
        return moment instanceof LocalDateTime local ? local.atZone(zone).toInstant() : (Instant) moment;
    }

    public static LocalDateTime utc(Instant instant) {
        int infinity = infinity(instant);
        if (infinity != 0) {
            return infinity > 0 ? LocalDateTime.MAX : LocalDateTime.MIN;
        }
        return LocalDateTime.ofEpochSecond(instant.getEpochSecond(), instant.getNano(), ZoneOffset.UTC);
    }

    /** Returns the instant cut to microseconds. Throws if it is outside PostgreSQL's range. */
    public static Instant storable(Instant instant) {
        if (infinity(instant) != 0) {
            return instant;
        }
        if (instant.getEpochSecond() < FIRST_DAY * 86_400 || instant.getEpochSecond() > LAST_SECOND) {
            throw new DateTimeException("out of range");
        }
        return instant.getNano() % 1000 == 0 ? instant : instant.truncatedTo(ChronoUnit.MICROS);
    }

    static LocalDate storable(LocalDate date) {
        if (infinity(date) == 0 && (date.toEpochDay() < FIRST_DAY || date.toEpochDay() > LAST_DAY)) {
            throw new DateTimeException("out of range");
        }
        return date;
    }

    /** Quickly reads the usual spellings of a time of day with its date, in UTC or without a zone. Returns null for any other text. */
    public static @Nullable Instant parseUsual(String text, ZoneId zone) {
        try {
            Instant inUtc = UtcText.parse(text);
            Instant local = inUtc != null ? null : UtcText.parse(text + "Z");
            return local == null ? inUtc : instant(utc(local), zone);
        } catch (DateTimeException noSuchDay) {
            return null;
        }
    }

    /** Reads ISO 8601, with a space allowed for the T, as a LocalDate, a LocalDateTime or an Instant. */
    public static Object parseMoment(String text) {
        Instant common = UtcText.parse(text);
        if (common != null) {
            return common;
        }
        if (text.equalsIgnoreCase("infinity") || text.equalsIgnoreCase("-infinity")) {
            return text.startsWith("-") ? Instant.MIN : Instant.MAX;
        }
        String iso = text.replace(' ', 'T');
        int time = iso.indexOf('T');
        if (time < 0) {
            return LocalDate.parse(iso.endsWith("Z") ? iso.substring(0, iso.length() - 1) : iso);
        }
        boolean zoned = iso.endsWith("Z") || iso.indexOf('+', time) > 0 || iso.indexOf('-', time) > 0;
        return zoned
                ? OffsetDateTime.parse(OFFSET_WITHOUT_COLON.matcher(iso).replaceFirst("$1:$2"))
                        .toInstant()
                : LocalDateTime.parse(iso);
    }

    /** Writes any date or time in ISO 8601: always with seconds, and with six decimals unless they are all 0. */
    public static String iso(Object value) {
        String common = value instanceof Instant instant ? UtcText.of(instant) : null;
        if (common != null) {
            return common;
        }
        int infinity = infinity(value);
        if (infinity != 0) {
            return infinity > 0 ? "infinity" : "-infinity";
        }
        if (value instanceof Instant instant) {
            return iso(utc(instant)) + "Z";
        }
        if (value instanceof LocalDateTime local) {
            return local.toLocalDate() + "T" + clock(micros(local.toLocalTime()), false);
        }
        if (value instanceof OffsetTime time) {
            return iso(time.toLocalTime()) + time.getOffset();
        }
        return value instanceof LocalTime time ? clock(micros(time), false) : value.toString();
    }

    static String clock(long micros, boolean trimZeros) {
        long seconds = Math.abs(micros / MICROS_PER_SECOND);
        StringBuilder text = new StringBuilder(16);
        pad(text, seconds / 3600, 2).append(':');
        pad(text, seconds / 60 % 60, 2).append(':');
        pad(text, seconds % 60, 2);
        if (micros % MICROS_PER_SECOND != 0) {
            pad(text.append('.'), Math.abs(micros % MICROS_PER_SECOND), 6);
            while (trimZeros && text.charAt(text.length() - 1) == '0') {
                text.setLength(text.length() - 1);
            }
        }
        return text.toString();
    }

    static StringBuilder pad(StringBuilder text, long number, int width) {
        long limit = 10;
        for (int digits = 1; digits < width; digits++, limit *= 10) {
            if (number < limit) {
                text.append('0');
            }
        }
        return text.append(number);
    }
}
