package io.annals.feed;

import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.debezium.ChangeRecord;
import io.annals.report.Problem;
import io.annals.schema.BadRecord;
import io.annals.schema.Names;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Turns the rows of one file or table of a change feed into records, in the order that they have. */
public final class Feed {
    /** How sure a record's operation is. */
    public enum Certainty {
        STATED,

        /** An update, or else an insert. */
        ROW_START,

        /** A delete, unless the key's next row starts then. */
        ROW_END
    }

    public record Change(ChangeRecord record, Certainty certainty) {}

    /** Fivetran ends a row a millisecond before the next starts, and an open one in the year 9999. */
    private static final Duration END_TO_START = Duration.ofMillis(1);

    private static final Instant NO_END = Instant.parse("9000-01-01T00:00:00Z");

    private final String name;
    private final HistoryConfig history;
    private final HistoryConfig.ChangeFeed settings;
    private final Set<String> spellings;
    private final BiConsumer<Change, String> each;
    private final BiConsumer<String, String> bad;
    private final FeedTimes times;
    private @Nullable FeedColumns columns;

    /**
     * Both consumers are given each row's place.
     *
     * @param spellings a column whose name differs from one of these only in case takes that name
     */
    public Feed(
            String name,
            HistoryConfig history,
            Set<String> spellings,
            BiConsumer<Change, String> each,
            BiConsumer<String, String> bad) {
        this.name = name;
        this.history = history;
        this.spellings = spellings;
        this.each = each;
        this.bad = bad;
        settings = requireNonNull(history.changeFeed());
        times = new FeedTimes(history.rules().zone(), settings.timeFormat());
    }

    /** A first pass, which learns from all dates whether the day or the month comes first. */
    public void surveyCsv(InputStream bytes) throws IOException {
        csv(bytes, (place, cells) -> times.observe(columns().time(cells)), (place, reason) -> {});
    }

    public void readCsv(InputStream bytes) throws IOException {
        csv(bytes, this::row, bad);
    }

    void csv(InputStream bytes, BiConsumer<String, List<@Nullable String>> rows, BiConsumer<String, String> malformed)
            throws IOException {
        CsvRows.read(name, bytes, settings.timeCol(), new CsvRows.Listener() {
            @Override
            public void header(List<String> names) {
                Feed.this.header(names);
            }

            @Override
            public void row(long line, List<@Nullable String> cells) {
                rows.accept(name + ":" + line, cells);
            }

            @Override
            public void bad(long line, String reason) {
                malformed.accept(name + ":" + line, reason);
            }
        });
    }

    public void header(List<String> names) {
        columns = new FeedColumns(
                name,
                names.stream()
                        .map(given -> Names.match(given, spellings)
                                .filter(known -> !names.contains(known))
                                .orElse(given))
                        .toList(),
                history);
    }

    FeedColumns columns() {
        return requireNonNull(columns);
    }

    FeedTimes times() {
        return times;
    }

    public void row(String place, List<@Nullable String> cells) {
        try {
            Instant time = time(place, columns().time(cells));
            ChangeRecord record = columns().record(cells, time);
            if (record != null) {
                each.accept(
                        new Change(record, settings.operationCol() == null ? Certainty.ROW_START : Certainty.STATED),
                        place);
            }
            String end = columns().end(cells);
            Instant ended = end == null ? NO_END : time(place, end);
            if (ended.isBefore(NO_END)) {
                each.accept(
                        new Change(columns().record("d", cells, ended.plus(END_TO_START)), Certainty.ROW_END), place);
            }
        } catch (BadRecord unreadable) {
            bad.accept(place, unreadable.reason());
        }
    }

    private Instant time(String place, String text) {
        if (times.isAmbiguous(text)) {
            throw Problem.usage(place + ": the date in \"" + text
                    + "\" is ambiguous: the file does not show whether the day or the month comes first."
                    + " Save dates as 2026-03-02, or give change_feed a time_format such as \"d/M/yyyy H:mm:ss\""
                    + history.place("change_feed"));
        }
        return times.read(text);
    }
}
