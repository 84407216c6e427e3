package io.annals.inspect.query;

import io.annals.base.Messages;
import io.annals.base.OutputFormat;
import io.annals.base.Problem;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.input.KeySpelling;
import io.annals.inspect.RecordJson;
import io.annals.schema.Row;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints a key's timeline, or its version at one moment. It reads only the table, so it needs no Kafka. */
public record Show(KeyTimeline timeline) {
    /** With {@code asOf}, only the last version that had started by then is asked for. */
    public record Question(
            String key, @Nullable Instant asOf, @Nullable Instant recordedAt, int limit) {}

    public static Show read(Config config, HistoryConfig history, Question question) {
        if (question.limit() < 1) {
            throw Problem.usage("--limit must be at least 1");
        }
        try (ReadOnlyDatabase database = new ReadOnlyDatabase(config.postgresToRead())) {
            return new Show(database.read(ReadOnlyDatabase.TIME_LIMIT, connection -> {
                QueriedTable table = QueriedTable.open(connection, history, QueriedTable.Values.WHOLE);
                List<Row> meanings = KeySpelling.meanings(
                        KeyVersions.find(table, question.key())
                                .map(KeySpelling::spell)
                                .orElse(question.key()),
                        table.layout().layout(),
                        history.name(),
                        history.input().source().hashing());
                Row key = meanings.get(meanings.size() > 1 && !hasVersion(table, meanings.get(0)) ? 1 : 0);
                KeyTimeline timeline = new KeyVersions(table, key, question.asOf(), question.recordedAt())
                        .timeline(Listing.Place.FIRST, question.asOf() == null ? question.limit() : 1);
                // A mistyped key must not pass for one that had no row at the time.
                if (timeline.versions().isEmpty()
                        && timeline.incidents().stream().allMatch(incident -> incident.key() == null)
                        && !hasVersion(table, key)) {
                    throw Problem.stop(history.table() + " has no version of the key " + timeline.key());
                }
                return timeline;
            }));
        } catch (Unanswered unanswered) {
            String message = history.name() + ": " + unanswered.message();
            throw config.postgresToRead() == null ? Problem.usage(message) : Problem.stop(message);
        }
    }

    private static boolean hasVersion(QueriedTable table, Row key) throws SQLException {
        return new KeyVersions(table, key, null, null).exist();
    }

    public void print(OutputFormat format, boolean colour, PrintWriter out, Messages messages) {
        if (format == OutputFormat.JSON) {
            out.println(RecordJson.escapedText(timeline));
        } else {
            new TimelineText(timeline, colour, out).print();
        }
        out.flush();
        if (timeline.next() != null && timeline.asOf() == null) {
            messages.say("there are older versions than these. Raise --limit to see them");
        }
    }
}
