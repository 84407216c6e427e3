package io.annals.input.file;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.annals.base.ParallelWork;
import io.annals.input.debezium.Formats;
import io.annals.input.debezium.RecordReader;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.connect.JsonSlice;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a file into JSON values, one per line or pretty-printed, and hands each on as a record. They are parsed on all cores, and handed on in order on one other thread. A line that starts with
 * "{" always starts a new value, so a broken value does not take the next one with it.
 */
final class JsonValues {
    /** The text from one line that starts with "{" to the next, less the white space after a last "}". Null if it is too long. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Piece(byte @Nullable [] text, long line) {}

    /** A record, or why a value is none. */
    private record Found(@Nullable FileRecord record, long line, String fault) {}

    private final RecordReader reader = new RecordReader(Formats.FILES);
    private final String name;
    private final BiConsumer<FileRecord, String> each;
    private final BiConsumer<String, String> bad;
    private final SchemaStart schemaStart = new SchemaStart();
    private byte[] buffer = new byte[1 << 18];
    private int start;
    private int end;
    private long line = 1;

    JsonValues(String name, BiConsumer<FileRecord, String> each, BiConsumer<String, String> bad) {
        this.name = name;
        this.each = each;
        this.bad = bad;
    }

    /** @param limit the most bytes that may lie between two lines that start with "{" */
    void read(InputStream input, int limit) throws IOException {
        try (ParallelWork<Found, Boolean> records = ParallelWork.inOrder("records", this::handOn);
                ParallelWork<Piece, List<Found>> pieces = new ParallelWork<>(
                        "parser",
                        ParallelWork.THREADS,
                        this::parse,
                        some -> some.forEach(found -> records.add(
                                found,
                                found.record == null ? 0 : found.record.record().size())))) {
            cut(input, limit, pieces);
            pieces.finish();
            records.finish();
        }
    }

    private void handOn(Found found) {
        String place = name + ":" + found.line;
        if (found.record == null) {
            bad.accept(place, found.fault);
        } else {
            each.accept(found.record, place);
        }
    }

    private void cut(InputStream input, int limit, ParallelWork<Piece, ?> pieces) throws IOException {
        int scanned = 0;
        long lines = 0;
        boolean oversized = false;
        while (true) {
            // The byte after a line break says whether a value starts, so the buffer's last byte waits for more input.
            for (; scanned < end - 1; scanned++) {
                if (buffer[scanned] == '\n' || (buffer[scanned] == '\r' && buffer[scanned + 1] != '\n')) {
                    lines++;
                    if (buffer[scanned + 1] == '{') {
                        cut(scanned + 1, oversized, pieces);
                        line += lines;
                        lines = 0;
                        oversized = false;
                        scanned += schemaStart.length(buffer, start, end);
                    }
                }
            }
            if (scanned - start > limit) {
                oversized = true;
                start = scanned;
            }
            scanned -= start;
            if (!fill(input)) {
                cut(end, oversized, pieces);
                return;
            }
        }
    }

    /** Moves the unread bytes to the buffer's start, and reads more. Returns false at the end of the file. */
    private boolean fill(InputStream input) throws IOException {
        end -= start;
        System.arraycopy(buffer, start, buffer, 0, end);
        start = 0;
        if (end == buffer.length) {
            buffer = Arrays.copyOf(buffer, 2 * buffer.length);
        }
        int count = input.read(buffer, end, buffer.length - end);
        end += Math.max(count, 0);
        return count >= 0;
    }

    /** Adds the text between start and this index. */
    private void cut(int until, boolean oversized, ParallelWork<Piece, ?> pieces) {
        int last = until;
        while (last > start && " \t\r\n".indexOf(buffer[last - 1]) >= 0) {
            last--;
        }
        last = last > start && buffer[last - 1] == '}' ? last : until;
        pieces.add(new Piece(oversized ? null : Arrays.copyOfRange(buffer, start, last), line), last - start);
        start = until;
    }

    private List<Found> parse(List<Piece> pieces) {
        List<Found> found = new ArrayList<>(pieces.size());
        for (Piece piece : pieces) {
            byte[] text = piece.text;
            FileRecord bare =
                    text != null && schemaStart.length(text, 0, text.length) > 0 ? parsed(FileRecord.bare(text)) : null;
            if (text == null) {
                found.add(new Found(null, piece.line, "it is larger than max_record_size allows"));
            } else if (bare != null && bare.record().parsed() != null) {
                found.add(new Found(bare, piece.line, ""));
            } else {
                parse(text, piece.line, found);
            }
        }
        return found;
    }

    private FileRecord parsed(FileRecord read) {
        return new FileRecord(read.topic(), reader.parsedAhead(read.record()));
    }

    private void parse(byte[] text, long firstLine, List<Found> found) {
        JsonSlice piece = new JsonSlice(text, 0, text.length);
        long valueLine = -1;
        try (JsonParser json = piece.parser()) {
            for (; json.nextToken() != null; valueLine = -1) {
                valueLine = firstLine + json.currentTokenLocation().getLineNr() - 1;
                found.add(new Found(parsed(FileRecord.read(json, piece)), valueLine, ""));
            }
            schemaStart.learn(text, 0, text.length);
        } catch (IOException malformed) {
            long lineInPiece = malformed instanceof JsonProcessingException json && json.getLocation() != null
                    ? json.getLocation().getLineNr()
                    : 1;
            found.add(new Found(
                    null,
                    valueLine < 0 ? firstLine + lineInPiece - 1 : valueLine,
                    RawJson.malformed(malformed).reason()));
        } catch (BadRecord unreadable) {
            found.add(new Found(null, valueLine, unreadable.reason()));
        }
    }
}
