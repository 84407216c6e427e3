package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.base.Meter;
import io.annals.base.ParallelWork;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.InputGuard;
import io.annals.deployment.Services;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.engine.amend.read.WorkspaceKeys;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.history.model.Result;
import io.annals.history.model.Truncates;
import io.annals.input.ColumnCheck;
import io.annals.input.InputSettings;
import io.annals.input.Pipeline;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.input.debezium.SourceSettings;
import io.annals.input.debezium.TypeHint;
import io.annals.input.feed.Feed;
import io.annals.input.file.EventFiles;
import io.annals.input.file.FileRecord;
import io.annals.input.file.TableFilter;
import io.annals.postgres.Catalog;
import io.annals.postgres.TableText;
import io.annals.schema.BadRecord;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Names;
import io.annals.schema.Origin;
import io.annals.schema.Row;
import io.annals.schema.TextValues;
import io.annals.schema.Times;
import io.annals.schema.connect.Decoding;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** Reads what a backfill is given, and sorts each change under its key by time. One bad change refuses all. */
final class OlderChanges extends WorkspaceKeys implements Pipeline.Source {
    private static final int BAD_SHOWN = 20;

    private final Workspace workspace;
    private final Services services;
    private final HistoryConfig history;
    private final Map<String, ColumnType> types;
    private final Map<String, ColumnType> feedTypes;
    private final Pipeline archives;
    private final Pipeline feeds;
    private final OlderKeyChanges moves;

    /** Decodes and sorts a feed's rows, while the next are read. */
    private final ParallelWork<Runnable, Boolean> feedRows = ParallelWork.inOrder("feed", Runnable::run);

    private final List<Event.Truncate> truncates = new ArrayList<>();

    private final Set<String> columns = new LinkedHashSet<>();
    private final Set<String> otherTopics = new TreeSet<>();
    private List<String> keyColumns;
    private @Nullable Layout checked;
    private long count;
    private long bad;
    private long ofOtherTables;

    OlderChanges(Workspace workspace) {
        super(workspace);
        moves = new OlderKeyChanges(workspace);
        this.workspace = workspace;
        services = workspace.services();
        history = workspace.history();
        types = workspace.columnTypes();
        feedTypes = feedTypes();
        Optional<Layout> live = workspace.layouts().stream().findAny();
        keyColumns = live.map(Key::columns).orElse(workspace.binding().keyColumns());
        List<String> key = live.map(Layout::key).orElse(history.input().source().uniqueKey());
        archives = pipeline(key, null);
        // A hint says how the topic encodes a value. A feed has it as text.
        feeds = pipeline(key, column -> asText(type(column)));
    }

    /** Returns the types of the columns that a feed should have: the history's, or the source's where those differ. */
    private Map<String, ColumnType> feedTypes() {
        SourceSettings source = history.input().source();
        if (!source.stage().reshapes()) {
            return types;
        }
        Map<String, ColumnType> sent = new HashMap<>();
        types.forEach((name, type) -> {
            if (source.stage().derivation(name).isEmpty()) {
                sent.put(source.stage().nameInSql(source.sourceName(name)), type);
            }
        });
        sent.putAll(workspace.stored().pickedTypes(source));
        return sent;
    }

    private Decoding asText(ColumnType type) {
        return new Decoding(
                type,
                cell -> TextValues.read(type, (String) cell, history.rules().zone()));
    }

    private Pipeline pipeline(List<String> key, @Nullable Function<String, Decoding> cells) {
        InputSettings reading = history.input().with(history.input().source().forOlderChanges(key, cells));
        return new Pipeline(
                reading,
                history.rules(),
                Formats.FILES,
                new ColumnCheck(reading, history.rules(), history.output().metaNames(), services.messages()),
                new byte[0],
                services.messages());
    }

    void read(List<String> sources) throws IOException, SQLException {
        try (feedRows;
                TableFilter filter = new TableFilter(history.input().topic(), this::acceptEvent, services.messages())) {
            for (String source : sources) {
                if (Files.isRegularFile(Path.of(source))) {
                    readFile(source, filter);
                } else if (source.matches("(?i).*(/.*|\\.(csv|tsv|txt|json|jsonl|ndjson|gz))")) {
                    throw Problem.usage(source + " is not a file that can be read");
                } else {
                    readTable(source);
                }
                feedRows.finish();
            }
            ofOtherTables = filter.finish();
        }
        moves.complete();
        truncates.sort(Comparator.comparing(Event.Truncate::moment));
        if (bad > 0) {
            throw Problem.stop(
                    history.name() + ": " + bad
                            + " of the changes cannot be read. Mend or remove them first: a later backfill cannot add changes between others");
        }
        if (count == 0) {
            throw Problem.stop(history.name() + ": there is no change in " + String.join(", ", sources)
                    + (otherTopics.isEmpty()
                            ? ""
                            : " of the topic " + history.input().topic() + ". The records are of: "
                                    + String.join(", ", otherTopics)));
        }
    }

    private void readFile(String name, TableFilter filter) throws IOException {
        String plain = name.replaceFirst("(?i)\\.gz$", "");
        if (!EventFiles.isFeed(plain, history.input().changeFeed() != null)) {
            try (InputStream bytes = open(name, "reading")) {
                EventFiles.read(name, bytes, services.config().maxRecordBytes(), filter::accept, this::report);
            }
            return;
        }
        Feed feed = newFeed(name);
        if (requireNonNull(history.input().changeFeed()).cells().timeFormat() == null) {
            try (InputStream bytes = open(name, "looking at")) {
                feed.surveyCsv(bytes);
            }
        }
        try (InputStream bytes = open(name, "reading")) {
            feed.readCsv(bytes);
        }
    }

    private InputStream open(String name, String activity) throws IOException {
        Meter meter = services.meter(activity + " " + name + ", bytes", Files.size(Path.of(name)));
        InputStream bytes = BoundedInputStream.builder()
                .setFile(name)
                .setAfterRead(read -> meter.add(Math.max(0, read)))
                .get();
        return name.matches("(?i).*\\.gz") ? new GZIPInputStream(bytes, 1 << 13) : bytes;
    }

    private void readTable(String name) throws SQLException {
        try (TableText text = new TableText(services.requireDatabase("there is no file " + name + ", and a table"))) {
            TableName table = text.find(name, history.table().schema())
                    .orElseThrow(() -> Problem.usage("there is no file and no table " + name));
            if (history.input().changeFeed() == null) {
                throw Problem.usage(table
                        + " is read only for a history with change_feed, which names its time_col and operation_col"
                        + history.place("change_feed"));
            }
            Feed feed = newFeed(table.toString());
            feed.header(List.copyOf(Catalog.columns(text.connection(), table).keySet()));
            Meter meter = services.meter("reading " + table + ", rows", text.count(table));
            AtomicLong number = new AtomicLong();
            text.read(table, cells -> {
                meter.add(1);
                feed.row(table + ", row " + number.incrementAndGet(), cells);
            });
        }
    }

    private Feed newFeed(String name) {
        return new Feed(
                name,
                history.input(),
                history.rules().zone(),
                feedTypes,
                (change, place) -> feedRows.add(
                        () -> acceptRow(change, place), change.record().size()),
                (place, reason) -> feedRows.add(() -> report(place, reason), 0));
    }

    private void acceptEvent(FileRecord read, String place) {
        if (read.topic() != null && !read.topic().equals(history.input().topic())) {
            otherTopics.add(read.topic());
        } else if (read.record().value() != null) {
            accept(archives, read.record(), place, Set.of());
        }
    }

    private void acceptRow(Feed.Change change, String place) {
        accept(
                feeds,
                change.record(),
                place,
                switch (change.certainty()) {
                    case STATED -> Set.of();
                    case ROW_START -> Set.of(KeyData.Trait.UNSTATED_OPERATION);
                    case ROW_END -> Set.of(KeyData.Trait.ROW_END);
                });
    }

    private void accept(Pipeline pipeline, ChangeRecord record, String place, Set<KeyData.Trait> traits) {
        Result result = pipeline.accept(record, this, decoded -> {
            if (decoded.event() instanceof Event.Located event
                    && event.origin().time().equals(Instant.EPOCH)) {
                throw new BadRecord("it does not say when the row changed");
            }
            if (decoded.event() instanceof Event.Change whole) {
                if (!whole.screening().mayExclude() && whole.screening().refusal() != null) {
                    throw new BadRecord(whole.screening().refusal());
                }
                whole.halves().forEach(half -> sort(half, traits));
            } else if (decoded.event() instanceof Event.Truncate truncate) {
                truncates.add(new Event.Truncate(
                        new Origin.Imported(truncate.origin().time()), truncate.position(), truncate.table()));
            }
            return Result.passedOver();
        });
        if (result.reason() != null) {
            report(place, result.reason());
        }
    }

    private void sort(Event.Change change, Set<KeyData.Trait> traits) {
        Row row = change.row();
        if (!row.layout().equals(checked)) {
            List<String> key = Key.columns(row.layout());
            InputGuard.verifyKeyColumns(history, keyColumns, key);
            keyColumns = key;
            if (!change.deletes()) {
                columns.addAll(row.layout().names());
                checked = row.layout();
            }
        }
        Event.Change imported = new Event.Change(
                change.operation(),
                row,
                change.unavailable(),
                change.sender(),
                new Origin.Imported(change.time()),
                change.position(),
                change.move(),
                null,
                null,
                change.screening());
        LongStream.Builder numbers = LongStream.builder().add(Times.micros(change.time()));
        if (change.position() != null) {
            // The rest of a position need not rise, so changes that share this much keep the order of their topic.
            change.position().rising().forEach(numbers::add);
            numbers.add(requireNonNullElse(change.origin().offset(), 0L));
        }
        long[] order = numbers.add(count++).build().toArray();
        workspace.sorter().putEvent(Key.of(row), KeyData.SortedEvent.of(imported, traits), order);
        if (imported.needsOldKeyRow() && !imported.deletes()) {
            moves.add(imported, order);
        }
    }

    private ColumnType type(String column) {
        return history.input()
                .source()
                .hintFor(column, List.of(column))
                .map(TypeHint::type)
                .or(() -> Names.match(column, feedTypes.keySet())
                        .map(feedTypes::get)
                        .filter(type -> type.kind() != Kind.UNKNOWN))
                .orElseGet(() -> {
                    services.messages()
                            .warn("the type of the column " + column
                                    + " is not known, so it is text. Name it in column_types"
                                    + (types.isEmpty() ? ", or backfill once the topic has a row" : ""));
                    return ColumnType.of(Kind.TEXT);
                });
    }

    private void report(String place, String reason) {
        if (bad++ < BAD_SHOWN) {
            services.messages().say(place + ": " + reason);
        }
    }

    void describe(Report report) {
        report.count("changes_read", "changes read", count);
        report.count("other_tables", "records of other tables, which are passed over", ofOtherTables);
        columns.stream()
                .filter(name -> !types.isEmpty() && !types.containsKey(name))
                .forEach(
                        name -> report.note(
                                "Only the older changes have the column " + name
                                        + ". It will be added, and a new value in it is a change. To leave it out, name it in omit_cols."));
        types.keySet().stream()
                .filter(name -> !columns.contains(name))
                .forEach(name ->
                        report.note("The older changes have no column " + name + ". It will be NULL in their rows."));
    }

    List<Event.Truncate> orderedTruncates() {
        return truncates;
    }

    @Override
    public List<String> keyColumns() {
        return keyColumns;
    }

    @Override
    public Truncates truncates() {
        return Truncates.NONE;
    }

    @Override
    public boolean hasKafkaKeys() {
        return false;
    }

    @Override
    public void requireOnlyPartition(Supplier<Problem> otherwise) {}

    /** The key is checked as each change is sorted. */
    @Override
    public void keyedBy(List<String> names) {}
}
