package io.annals.input.extract;

import static java.util.Objects.requireNonNull;

import io.annals.base.Messages;
import io.annals.base.Meter;
import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.base.Suggestions;
import io.annals.base.Terminal;
import io.annals.history.model.Key;
import io.annals.history.model.Settings;
import io.annals.input.ColumnCheck;
import io.annals.input.ExtractSettings;
import io.annals.input.InputSettings;
import io.annals.input.debezium.ExtractRecords;
import io.annals.input.debezium.MissingColumn;
import io.annals.input.debezium.SourceSettings;
import io.annals.input.rows.RowSource;
import io.annals.input.stage.UnfitSetting;
import io.annals.schema.BadRecord;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Times;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** One history's extracts, each compared with the one before. It refuses an extract that may be wrong. For one thread. */
public final class Series implements Closeable {
    private static final int KEYS_SHOWN = 10;

    /**
     * What came before the next extract.
     *
     * @param last null if there has been none
     * @param types those of the columns that the history has had from elsewhere, such as an adopted table
     * @param key the history's key, as {@link Key#columns} gives it; empty if it has none yet
     */
    public record Past(@Nullable Extract last, KnownRows rows, Map<String, ColumnType> types, List<String> key) {
        public static Past none(Path folder) {
            return new Past(null, new KnownRows(folder), Map.of(), List.of());
        }
    }

    private final InputSettings input;
    private final Settings rules;
    private final ColumnCheck columnCheck;
    private final Past past;
    private final Path folder;
    private final Messages messages;
    private final Shutdown shutdown;
    private @Nullable Extract last;
    private boolean accepts;

    /** It closes the past's rows. Its temporary files go in the folder. */
    public Series(
            InputSettings input,
            Settings rules,
            ColumnCheck columnCheck,
            Past past,
            Path folder,
            Messages messages,
            Shutdown shutdown) {
        this.input = input;
        this.rules = rules;
        this.columnCheck = columnCheck;
        this.past = past;
        this.folder = folder;
        this.messages = messages;
        this.shutdown = shutdown;
        last = past.last;
        if (last != null || !past.key.isEmpty()) {
            // A column that a setting names may have been dropped long ago. If it is misspelt, the history says so.
            columnCheck.remember(new Layout(
                    Stream.concat(rules.namedColumns().stream(), input.source().columns().keySet().stream())
                            .distinct()
                            .map(name -> new Column(name, ColumnType.of(Kind.UNKNOWN)))
                            .toList(),
                    List.of()));
        }
    }

    /** Lets the next extract through that deletes too many keys, is empty or lacks a column. */
    public void acceptOnce() {
        accepts = true;
    }

    public Optional<Extract> last() {
        return Optional.ofNullable(last);
    }

    public KnownRows rows() {
        return past.rows;
    }

    /** The columns so far. A file's columns take their spelling, and their types where the file has none. */
    public Map<String, ColumnType> knownColumns() {
        return last == null ? past.types : last.types();
    }

    /** Throws if an extract of this time would come before the last one. */
    public void verifyTime(Instant at) {
        if (last != null && at.isBefore(last.at())) {
            throw Problem.stop(input.name() + ": the extract of " + Times.iso(at) + " is older than the last one, of "
                    + Times.iso(last.at()) + ", so it is refused. Extracts must come in the order of their times");
        }
    }

    /** Words whatever has kept an extract from being applied. */
    public static Problem refusal(String history, Instant at, Problem cause) {
        return cause.reworded(reason -> history + ": the extract of " + Times.iso(at)
                + " is refused, and nothing of it is applied: " + Strings.CS.removeStart(reason, history + ": "));
    }

    /** Reads the whole table as it was at that time. Throws the reason for {@link #refusal} if there is one. */
    public Difference compare(RowSource source, Instant at) throws IOException {
        verifyTime(at);
        Faults faults = new Faults(source);
        ColumnGate columns = new ColumnGate(input, source.columns(), last);
        columns.verifyOmissions(messages);
        ExtractRecords records = records(source, at);
        Difference difference = new Difference(folder, records);
        Meter meter = new Meter(
                "reading the extract, rows", last == null ? 0 : last.digest().rows(), messages, shutdown);
        try (Comparison comparison = new Comparison(input, source, records, folder, faults, meter)) {
            source.read(comparison);
            comparison.findDifference(past.rows, difference);
            Map<String, String> types = new LinkedHashMap<>();
            source.columns()
                    .forEach(column -> types.put(column.name(), column.type().toString()));
            difference.complete(
                    new Extract(at, comparison.digest(), types, records.keyColumns()),
                    last == null && past.key.isEmpty());
            boolean isDoubtful = findDoubts(columns, difference, comparison.knownKeys(), faults);
            new TrialRun(input, rules, columnCheck, messages)
                    .check(
                            difference,
                            faults,
                            new Meter("checking the changes", difference.size(), messages, shutdown));
            if (last != null
                    && at.equals(last.at())
                    && !faults.hasRowsAtFault()
                    && !comparison.digest().equals(last.digest())) {
                faults.add("other rows have been loaded for that same time. Give these a later one");
            }
            faults.throwIfAny();
            accepts &= !isDoubtful;
            return difference;
        } catch (IOException | RuntimeException failure) {
            difference.close();
            throw failure;
        }
    }

    private ExtractRecords records(RowSource source, Instant at) {
        ExtractRecords records;
        try {
            records = new ExtractRecords(source.columns(), input.source(), at);
        } catch (MissingColumn missing) {
            // A file without a header has a row in place of its names.
            String lack =
                    "it lacks the column " + missing.column() + ", which unique_key names" + input.place("unique_key");
            String message = lack + "." + Suggestions.didYouMean(missing.column(), missing.columns())
                    + " Its columns are: " + Terminal.plain(String.join(", ", missing.columns()));
            throw (last == null ? Problem.usage(message) : Problem.stop(message)).summarized(lack);
        } catch (UnfitSetting unfit) {
            throw unfit.problem(input.history());
        } catch (BadRecord unfit) {
            throw Problem.stop(unfit.reason());
        }
        List<String> before = last == null ? past.key : last.key();
        if (!before.isEmpty() && !isSameKey(before, records.keyColumns())) {
            throw Problem.stop("its key is " + records.keyColumns() + ", but this history is keyed by " + before
                    + ". Change unique_key or the column's type back, or keep the history under a new name"
                    + input.place("unique_key"));
        }
        return records;
    }

    private boolean isSameKey(List<String> before, List<String> now) {
        SourceSettings source = input.source();
        List<String> names = Key.names(before);
        return now.equals(IntStream.range(0, names.size())
                .mapToObj(i -> source.storedToday(names.get(i), source.names())
                        + before.get(i).substring(names.get(i).length()))
                .toList());
    }

    /** Finds what a person may accept, and returns whether there is any. It is a fault unless one has. */
    private boolean findDoubts(ColumnGate columns, Difference difference, long knownKeys, Faults faults) {
        List<String> doubts = new ArrayList<>();
        columns.lack().ifPresent(doubts::add);
        ExtractSettings.MaxDeletes limit = requireNonNull(input.extract()).maxDeletes();
        long deletes = difference.deletes.size();
        // A row that cannot be read looks deleted.
        boolean isCounted = !faults.hasRowsAtFault();
        if (isCounted && difference.counts().rows() == 0) {
            doubts.add("it is empty"
                    + (knownKeys == 0 ? "" : ", and the last one had " + Terminal.count(knownKeys, "row")));
        } else if (isCounted && rules.hardDeletes() != Settings.HardDeletes.IGNORE && deletes > limit.of(knownKeys)) {
            doubts.add(String.format(
                    Locale.ROOT,
                    "it would delete %,d of %s, and max_deletes (%s) allows %,d",
                    deletes,
                    Terminal.count(knownKeys, "key"),
                    limit,
                    limit.of(knownKeys)));
            faults.show("among the keys that it lacks are: " + String.join(", ", firstKeys(difference.deletes)));
        }
        if (!accepts && !doubts.isEmpty()) {
            faults.add(String.join("; ", doubts) + ". If that is right, let it through once with "
                    + (input.extract().query() == null ? "--accept" : "annals load " + input.name() + " --accept"));
        }
        return !doubts.isEmpty();
    }

    private static Collection<String> firstKeys(Buckets deletes) {
        NavigableSet<String> first =
                new TreeSet<>(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
        deletes.forEach(entry -> {
            first.add(entry.key().text());
            if (first.size() > KEYS_SHOWN) {
                first.pollLast();
            }
        });
        return first;
    }

    /** Makes the extract the last one. */
    public void advance(Difference difference) {
        Stream.of(difference.inserts, difference.updates)
                .forEach(rows -> rows.forEach(entry -> past.rows.put(entry.key(), entry.hash())));
        difference.deletes.forEach(entry -> past.rows.put(entry.key(), null));
        past.rows.trust();
        last = difference.extract();
    }

    @Override
    public void close() throws IOException {
        past.rows.close();
    }
}
