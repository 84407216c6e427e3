package io.annals.inspect.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.annals.base.Csv;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.inspect.query.QueriedTable;
import io.annals.inspect.query.ReadOnlyDatabase;
import io.annals.inspect.query.Unanswered;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVPrinter;
import org.jspecify.annotations.Nullable;

/**
 * Sends listings as CSV. Each is first written to a temporary file, so that a failure gives an error and not a short
 * download, and so that a slow client holds no lock on the table.
 */
final class Downloads {
    /** About as many as a spreadsheet can open. */
    private static final long MAX_LINES = 1_000_000;

    private static final long MAX_BYTES = 256L << 20;
    private static final Duration TIME_LIMIT = Duration.ofSeconds(60);

    interface SheetMaker {
        Sheet<?> of(QueriedTable table) throws SQLException;
    }

    private final ReadOnlyDatabase database;
    private final long maxLines;

    /** Downloads may take half of the connections, so that pages are still answered. */
    private final Semaphore running = new Semaphore(2);

    Downloads(ReadOnlyDatabase database) {
        this(database, MAX_LINES);
    }

    Downloads(ReadOnlyDatabase database, long maxLines) {
        this.database = database;
        this.maxLines = maxLines;
    }

    void send(HistoryConfig history, String view, SheetMaker sheet, Reply reply) throws IOException {
        if (!running.tryAcquire()) {
            throw Unanswered.unavailable("two downloads are running. Try again when one has ended");
        }
        try (FileChannel file = temporaryFile()) {
            database.read(TIME_LIMIT, connection -> {
                QueriedTable table = QueriedTable.open(connection, history, QueriedTable.Values.WHOLE);
                return write(sheet.of(table.withoutPassages()), file);
            });
            String name = history.name().replaceAll("[^\\w.-]", "_") + "-" + view + ".csv";
            reply.header("Content-Disposition", "attachment; filename=\"" + name + "\"");
            reply.send(200, "text/csv; charset=utf-8", file.size(), Channels.newInputStream(file.position(0)));
        } finally {
            running.release();
        }
    }

    private static FileChannel temporaryFile() {
        try {
            return FileChannel.open(Files.createTempFile("annals-", ".csv"), READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw unwritable(failure);
        }
    }

    /** Returns the number of lines. */
    private <T> long write(Sheet<T> sheet, FileChannel file) throws SQLException {
        Instant deadline = Instant.now().plus(TIME_LIMIT);
        try {
            CSVPrinter csv = new CSVPrinter(new BufferedWriter(Channels.newWriter(file, UTF_8), 1 << 16), Csv.FORMAT);
            csv.printRecord(sheet.header().stream().map(Csv::text));
            Consumer<Stream<@Nullable String>> print = line -> print(line, csv, file, deadline);
            sheet.items().each(maxLines + 1, item -> sheet.lines().apply(item).forEach(print));
            csv.flush();
            return csv.getRecordCount();
        } catch (IOException failure) {
            throw unwritable(failure);
        }
    }

    private void print(Stream<@Nullable String> line, CSVPrinter csv, FileChannel file, Instant deadline) {
        try {
            if (csv.getRecordCount() > maxLines
                    || file.position() > MAX_BYTES
                    || Instant.now().isAfter(deadline)) {
                throw Unanswered.tooLarge("a download can have " + maxLines + " lines and " + (MAX_BYTES >> 20)
                        + " MB, and take " + TIME_LIMIT.toSeconds()
                        + " s, and this one needs more. Export it with psql's \\copy");
            }
            csv.printRecord(line);
        } catch (IOException failure) {
            throw unwritable(failure);
        }
    }

    private static Unanswered unwritable(IOException failure) {
        return Unanswered.unavailable(
                "the download cannot be written to the temporary folder: " + Problem.describe(failure));
    }
}
