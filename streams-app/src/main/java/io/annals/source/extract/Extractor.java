package io.annals.source.extract;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.DataDir;
import io.annals.deployment.Failure;
import io.annals.deployment.Incident;
import io.annals.deployment.LoadedRecords;
import io.annals.deployment.Services;
import io.annals.deployment.Start;
import io.annals.deployment.Turn;
import io.annals.deployment.source.ExtractNotes;
import io.annals.deployment.source.Following;
import io.annals.input.ExtractSettings;
import io.annals.input.export.Export;
import io.annals.input.extract.Difference;
import io.annals.input.extract.Series;
import io.annals.input.rows.RowSource;
import io.annals.kafka.Refusals;
import io.annals.kafka.Topic;
import io.annals.postgres.WriteRefused;
import io.annals.schema.Times;
import io.annals.source.jdbc.QueryRows;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.Strings;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Takes one history's extracts, while no other process does. Each goes to the change topic together with its entry in the
 * control topic, and so applies whole or not at all. One that is refused is recorded as an incident. For one thread.
 */
public final class Extractor implements Closeable {
    /** How far two machines' clocks may differ. */
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

    /** With {@code accepts}, one extract may be empty, lack a column or delete too many keys. */
    public record Options(String command, boolean isDryRun, boolean accepts) {}

    private final Services services;
    private final HistoryConfig history;
    private final Options options;
    private final ExtractNotes notes;
    private final Topic changes;
    private final Topic output;
    private final Path work;
    private final KeyFile file;
    private final @Nullable Turn turn;
    private final @Nullable ExtractWriter writer;
    private @Nullable Series series;
    private int amendment;

    /** What the journal has of the extract that was just taken. */
    private Control.@Nullable Unfinished rest;

    /** The offset after the changes so far, if the file is to be written again. */
    private @Nullable Long unsaved;

    /** Waits for its turn. Throws if the history could not go on with an extract. */
    public Extractor(Services services, HistoryConfig configured, Options options) throws IOException {
        this.services = services;
        this.options = options;
        Following following = Following.read(services, configured);
        history = following.asWanted();
        notes = new ExtractNotes(services.control().log(), history.id());
        Start start = Start.check(services, following.asStored()).orElseThrow();
        changes = start.input();
        output = start.output();
        verifyFit(start);
        work = DataDir.work(services.config().dataDir());
        file = new KeyFile(
                DataDir.extractKeys(services.config().dataDir(), history.id().kafkaName()));
        if (options.isDryRun) {
            Turn.awaitNone(services, services.names(history), Control.Work.EXTRACT);
        }
        turn = options.isDryRun
                ? null
                : new Turn(services, services.names(history), Control.Work.EXTRACT, options.command);
        writer = turn == null ? null : new ExtractWriter(services, services.names(history), turn, changes);
        try {
            finishEarlier();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** Publishes the rest of an extract whose process was killed half-way. */
    private void finishEarlier() {
        if (writer != null) {
            writer.unfinished().ifPresent(left -> {
                services.messages().say("finishing an extract that was cut off half-way");
                finish(writer, left);
            });
        } else if (notes().isUnfinished()) {
            throw Problem.stop(history.name() + ": " + ExtractNotes.UNFINISHED);
        }
    }

    private boolean finish(ExtractWriter writer, Control.Unfinished left) {
        return writer.finish(left, reason -> {
            services.messages().warn(reason);
            return Stream.concat(refusalRecords(reason, Instant.now()).stream(), notes.overtakenRecord().stream())
                    .toList();
        });
    }

    private void verifyFit(Start start) {
        if (changes.partitions() != 1) {
            throw Problem.stop(history.name() + ": " + changes.name() + " has " + changes.partitions()
                    + " partitions, and must have one");
        }
        services.control()
                .settings(history.id(), output)
                .ifPresent(recorded ->
                        recorded.verifyFixed(history, start.guard().binding().keyColumns()));
        DataSource database = services.database();
        try {
            if (database != null) {
                new LoadedRecords(services.cluster(), history).loaded(database, output);
            }
        } catch (WriteRefused notOurs) {
            throw Problem.stop(history.name() + ": " + notOurs.getMessage());
        } catch (SQLException away) {
            // The extract is kept in Kafka until the table can take it.
        }
    }

    public ExtractNotes notes() {
        services.control().log().catchUp();
        return notes;
    }

    private Series series() throws IOException {
        if (series == null) {
            amendment = services.control().lastAmendment(history.id(), output);
            PastReader reader = new PastReader(services, history, changes, file, work);
            // Before the reading, so that it is no later than what that has seen.
            long next = services.cluster().topics().stableEnds(changes).getOrDefault(0, 0L);
            Series.Past past = reader.read(notes().last().orElse(null), output);
            unsaved = reader.isFileCurrent() || !past.rows().isTrusted() ? null : next;
            Messages messages = services.messages();
            series = new Series(
                    history.input(),
                    history.rules(),
                    history.newColumnCheck(messages),
                    past,
                    work,
                    messages,
                    services.shutdown());
            if (options.accepts) {
                series.acceptOnce();
            }
        }
        return series;
    }

    /** Runs the history's query. */
    public Difference.Counts query() {
        ExtractSettings.Query query =
                requireNonNull(requireNonNull(history.input().extract()).query());
        Instant at = now();
        Difference.Counts counts;
        try {
            Series series = series();
            try (RowSource rows = QueryRows.open(query, services.shutdown())) {
                // The snapshot is of this moment, which may be after a wait for a lock.
                at = now();
                counts = take(series, rows, at, null);
            }
        } catch (IOException | RuntimeException failure) {
            throw recorded(failure, at);
        }
        publishRest();
        return counts;
    }

    private Instant now() {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MICROS);
        // The last one may be by a clock that is ahead.
        return notes.last()
                .map(last -> ObjectUtils.max(now, last.extract().at().plus(1, ChronoUnit.MICROS)))
                .orElse(now);
    }

    /** Whether these very files have been loaded for their time, and a later extract since. */
    public boolean hasPassed(Export export) {
        Instant at = requireNonNull(export.at());
        return notes.last().filter(last -> at.isBefore(last.extract().at())).isPresent()
                && notes.loadedAt(at)
                        .filter(fingerprint -> fingerprint.equals(export.fingerprint()))
                        .isPresent();
    }

    public Difference.Counts load(Export export) throws IOException {
        Series series = series();
        Instant at = requireNonNullElse(export.at(), now());
        series.verifyTime(at);
        if (at.isAfter(now().plus(CLOCK_SKEW))) {
            throw Problem.stop(history.name() + ": the extract of " + Times.iso(at)
                    + " is in the future, so it is refused. A time without a zone is read in "
                    + history.rules().zone().normalized().getId().replaceFirst("^Z$", "UTC") + ", which timezone sets");
        }
        Difference.Counts counts;
        try (RowSource rows = export.open(history.input(), history.rules(), series.knownColumns(), work)) {
            counts = take(series, rows, at, export.at() == null ? null : export.fingerprint());
        } catch (IOException | RuntimeException failure) {
            throw recorded(failure, at);
        }
        publishRest();
        return counts;
    }

    private Difference.Counts take(Series series, RowSource rows, Instant at, @Nullable String fingerprint)
            throws IOException {
        try (Difference difference = series.compare(rows, at)) {
            Long before = unsaved;
            // Nothing may fail after the commit, and keys that are ahead of it must not be saved.
            unsaved = null;
            series.advance(difference);
            if (writer != null) {
                ExtractNotes.Last last = new ExtractNotes.Last(difference.extract(), output.id(), amendment);
                rest = writer.write(difference, notes().records(last, fingerprint))
                        .orElse(null);
                unsaved = difference.size() == 0 ? before : rest == null ? (Long) end() : null;
            }
            return difference.counts();
        }
    }

    /** A failure here is no refusal, since the extract counts already. */
    private void publishRest() {
        Control.Unfinished left = rest;
        rest = null;
        if (left != null) {
            if (!finish(requireNonNull(writer), left)) {
                throw Problem.stop(history.name() + ": only a part of the extract is applied. Take it again");
            }
            unsaved = end();
        }
    }

    private long end() {
        return services.cluster().topics().ends(changes).getOrDefault(0, 0L);
    }

    /** Records the failure, and returns it in the words for a person. An outage of Kafka is thrown as it is. */
    private Problem recorded(Exception failure, Instant at) {
        services.shutdown().throwIfRequested();
        if (failure instanceof RuntimeException outage && Failure.of(outage) != Failure.FATAL) {
            throw outage;
        }
        Problem refusal = Series.refusal(history.name(), at, Refusals.explain("it has failed", failure));
        if (turn != null) {
            services.control()
                    .send(refusalRecords(Strings.CS.removeStart(refusal.withoutValues(), history.name() + ": "), at));
        }
        return refusal;
    }

    private List<ProducerRecord<byte[], byte[]>> refusalRecords(String reason, Instant at) {
        Instant last = notes().last().map(each -> each.extract().at()).orElse(null);
        // A query that fails the same way at each try makes one incident.
        String name = "extract-"
                + DigestUtils.sha256Hex(last + reason.replace(Times.iso(at), ""))
                        .substring(0, 16);
        return List.of(
                services.control()
                        .incidentRecord(
                                history.id(),
                                output,
                                Incident.now(name, Incident.Kind.EXTRACT, reason)
                                        .between(last, at)),
                notes.record(new ExtractNotes.Refusal(Instant.now(), reason)));
    }

    @Override
    public void close() throws IOException {
        try (turn;
                Series done = series) {
            if (turn != null && done != null && unsaved != null && done.last().isPresent()) {
                save(done, unsaved);
            }
        }
    }

    private void save(Series done, long next) {
        try {
            file.write(
                    done.rows(),
                    changes,
                    new KeyFile.Head(next, done.last().orElseThrow().digest()),
                    work);
        } catch (IOException | UncheckedIOException failure) {
            services.messages()
                    .warn("cannot write " + file.path() + ", so the next extract takes longer: "
                            + Problem.describe(failure));
        }
    }
}
