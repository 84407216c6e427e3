package io.annals.engine.memory;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.history.model.Result;
import io.annals.input.debezium.Formats;
import io.annals.input.export.Export;
import io.annals.input.extract.Difference;
import io.annals.input.extract.Series;
import io.annals.input.feed.CsvFeed;
import io.annals.input.file.EventFiles;
import io.annals.input.file.FileRecord;
import io.annals.input.file.TableFilter;
import io.annals.input.rows.RowSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** Builds histories from files of change events. */
public final class Build implements AutoCloseable {
    public enum Format {
        TABLE,
        JSONL,
        CSV
    }

    private final List<MemoryHistory> histories = new ArrayList<>();
    private final Map<String, List<MemoryHistory>> byTopic;
    private final Set<String> otherTopics = new TreeSet<>();
    private final Config config;
    private final PrintWriter out;
    private final Output output;
    private final TableFilter filter;
    private final Messages messages;
    private final Consumer<String> reached;
    private @Nullable CsvFeed feed;
    private Instant latest = Instant.EPOCH;
    private boolean metBadRecord;

    /** {@code reached} is told the file and line of each record, for the message if memory runs out. */
    public Build(
            Config config,
            List<HistoryConfig> selected,
            Format format,
            PrintWriter out,
            Messages messages,
            Consumer<String> reached) {
        if (format == Format.CSV && selected.size() > 1) {
            throw Problem.usage("-o csv prints one history. Choose it with --select");
        }
        this.config = config;
        this.out = out;
        this.reached = reached;
        this.messages = messages;
        output = format == Format.JSONL
                ? new JsonLinesOutput(out, selected.size() > 1)
                : new GridOutput(out, format == Format.CSV);
        for (HistoryConfig history : selected) {
            histories.add(new MemoryHistory(
                    history, Formats.FILES, row -> output.add(history.name(), row), messages.about(history.name())));
        }
        byTopic = histories.stream()
                .collect(groupingBy(history -> history.config().input().topic()));
        filter = new TableFilter(selected.get(0).input().topic(), this::accept, messages);
    }

    public void read(String name, InputStream file) throws IOException {
        reached.accept(name);
        boolean hasFeed =
                histories.stream().anyMatch(history -> history.config().input().changeFeed() != null);
        if (EventFiles.isFeed(name, hasFeed)) {
            filter.release();
            feed(name).read(name, file);
        } else {
            applyFeed();
            EventFiles.read(
                    name,
                    file,
                    config.maxRecordBytes(),
                    byTopic.size() == 1 ? filter::accept : this::accept,
                    (place, reason) -> report(place, reason, histories));
        }
    }

    /** Applies the exports of the only history, each as an extract. One that is refused ends the build. */
    public void read(List<Export> exports, boolean accepts) throws IOException {
        HistoryConfig history = histories.get(0).config();
        Path folder = PathUtils.getTempDirectory();
        Messages about = messages.about(history.name());
        // The history itself gives the warnings on its columns.
        try (Series series = new Series(
                history.input(),
                history.rules(),
                history.newColumnCheck(Messages.none()),
                Series.Past.none(folder),
                folder,
                about,
                new Shutdown())) {
            if (accepts) {
                series.acceptOnce();
            }
            for (Export export : exports) {
                Instant at = requireNonNull(export.at());
                String place = export.files().get(0).toString();
                reached.accept(place);
                try (RowSource rows = export.open(history.input(), history.rules(), series.knownColumns(), folder);
                        Difference difference = compare(series, rows, at, history)) {
                    difference.forEach(record -> accept(new FileRecord(null, record), place));
                    series.advance(difference);
                    about.say(difference.counts().toString());
                }
            }
        }
    }

    private static Difference compare(Series series, RowSource rows, Instant at, HistoryConfig history)
            throws IOException {
        try {
            return series.compare(rows, at);
        } catch (Problem reason) {
            throw Series.refusal(history.name(), at, reason);
        }
    }

    private CsvFeed feed(String name) {
        if (histories.size() > 1) {
            throw Problem.usage(name + ": a change feed is one history's. Choose it with --select");
        }
        if (feed == null) {
            feed = new CsvFeed(
                    histories.get(0).config().input(),
                    histories.get(0).config().rules().zone(),
                    messages,
                    (place, reason) -> report(place, reason, histories));
        }
        return feed;
    }

    private void applyFeed() {
        if (feed != null) {
            feed.inOrder((record, place) -> accept(new FileRecord(null, record), place));
            feed = null;
        }
    }

    private void accept(FileRecord read, String place) {
        reached.accept(place);
        if (read.topic() == null
                && read.record().value() == null
                && read.record().key() == null) {
            return;
        }
        List<MemoryHistory> readers = read.topic() == null ? histories : byTopic.getOrDefault(read.topic(), List.of());
        if (readers.isEmpty()) {
            otherTopics.add(requireNonNull(read.topic()));
        } else if (read.topic() == null && byTopic.size() > 1) {
            throw Problem.usage(
                    place + ": the record names no topic, so its history is not known. Choose one with --select");
        }
        for (MemoryHistory history : readers) {
            Result result = history.accept(read.record().orAt(latest));
            if (result.reason() != null) {
                report(place, result.reason(), List.of(history));
            }
            if (result.time() != null && result.time().isAfter(latest)) {
                latest = result.time();
            }
        }
    }

    private void report(String place, String reason, List<MemoryHistory> concerned) {
        metBadRecord = true;
        if (concerned.stream().anyMatch(history -> history.config().input().stopsOnBadEvent())) {
            throw Problem.stop(place + ": " + reason + ". Stopped, because on_bad_event is stop");
        }
        messages.say(place + ": " + reason);
    }

    /** Prints what is left, and says whether every record was good. */
    public boolean finish() {
        applyFeed();
        long ofOtherTables = filter.finish();
        histories.forEach(history -> history.passOver(ofOtherTables));
        histories.forEach(MemoryHistory::finish);
        output.finish();
        out.flush();
        for (MemoryHistory history : histories) {
            Messages about = messages.about(history.config().name());
            about.say(history.counts().toString());
            if (history.counts().records() == 0 && !otherTopics.isEmpty()) {
                about.warn("no record is of " + history.config().input().topic() + ". The records are of: "
                        + String.join(", ", otherTopics));
            }
        }
        return !metBadRecord;
    }

    @Override
    public void close() throws IOException {
        output.close();
        filter.close();
    }
}
