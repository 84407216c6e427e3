package io.annals.feed;

import static java.util.Objects.requireNonNull;

import io.annals.config.HistoryConfig;
import io.annals.debezium.ChangeRecord;
import io.annals.report.Messages;
import io.annals.report.Problem;
import io.annals.schema.BadRecord;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A history's change feed, from CSV files whose rows are in any order. It holds them all in memory. */
public final class CsvFeed {
    private record Line(String file, long number, FeedColumns columns, List<@Nullable String> cells) {
        String place() {
            return file + ":" + number;
        }
    }

    private record Timed(Instant time, Line line) {}

    private final HistoryConfig history;
    private final HistoryConfig.ChangeFeed feed;
    private final Messages messages;
    private final BiConsumer<String, String> bad;
    private final List<Timed> changes = new ArrayList<>();

    /** The consumer is given the place and the reason of each bad row. */
    public CsvFeed(HistoryConfig history, Messages messages, BiConsumer<String, String> bad) {
        this.messages = messages;
        this.history = history;
        this.bad = bad;
        feed = requireNonNull(history.changeFeed());
    }

    public void read(String file, InputStream bytes) throws IOException {
        List<Line> lines = lines(file, bytes);
        FeedTimes times = new FeedTimes(history.rules().zone(), feed.timeFormat());
        lines.forEach(line -> times.observe(line.columns.time(line.cells)));
        for (Line line : lines) {
            line.columns
                    .reformattedKey(line.cells)
                    .ifPresent(
                            column -> messages.warn(
                                    file + ": the key column " + column
                                            + " has numbers such as 7.0 or 1E+12. It is text, so 7 and 7.0 are two keys. Make it bigint in column_types"));
            String time = line.columns.time(line.cells);
            if (times.isAmbiguous(time)) {
                throw Problem.usage(line.place() + ": the date in \"" + time
                        + "\" is ambiguous: the file does not show whether the day or the month comes first."
                        + " Save dates as 2026-03-02, or give change_feed a time_format such as \"d/M/yyyy H:mm:ss\""
                        + history.place("change_feed"));
            }
            try {
                changes.add(new Timed(times.read(time), line));
            } catch (BadRecord unreadable) {
                bad.accept(line.place(), unreadable.reason());
            }
        }
    }

    private List<Line> lines(String file, InputStream bytes) throws IOException {
        List<Line> lines = new ArrayList<>();
        CsvRows.read(file, bytes, feed.timeCol(), new CsvRows.Listener() {
            private @Nullable FeedColumns columns;

            @Override
            public void header(List<String> names) {
                columns = new FeedColumns(file, names, history);
            }

            @Override
            public void row(long line, List<@Nullable String> cells) {
                lines.add(new Line(file, line, requireNonNull(columns), cells));
            }

            @Override
            public void bad(long line, String reason) {
                bad.accept(file + ":" + line, reason);
            }
        });
        return lines;
    }

    /** Hands on each change with its place, by time. Those at one time stay in the order in which they were read. */
    public void inOrder(BiConsumer<ChangeRecord, String> each) {
        changes.sort(Comparator.comparing(Timed::time));
        for (Timed change : changes) {
            try {
                ChangeRecord record = change.line.columns.record(change.line.cells, change.time);
                if (record != null) {
                    each.accept(record, change.line.place());
                }
            } catch (BadRecord unreadable) {
                bad.accept(change.line.place(), unreadable.reason());
            }
        }
    }
}
