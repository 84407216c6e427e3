package io.annals.input.feed;

import io.annals.base.Problem;
import io.annals.schema.Names;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads the rows of a CSV file as spreadsheets and databases save them: with any usual delimiter, and title lines. */
public final class CsvRows {
    private static final String DELIMITERS = ",;\t|";
    private static final int MAX_HEAD = 1 << 20;
    private static final int MAX_TITLE_LINES = 30;

    private final String name;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private final List<String> header;
    private final int titleLines;
    private long line;

    /** Reads up to the header. The known column is one that the header must have. It shows which line is the header, and the delimiter. */
    public CsvRows(String name, InputStream bytes, String known) throws IOException {
        this.name = name;
        try {
            BufferedReader text = new BufferedReader(new UnicodeReader(bytes));
            text.mark(MAX_HEAD);
            char[] head = new char[MAX_HEAD];
            List<String> lines = new String(head, 0, IOUtils.read(text, head))
                    .lines()
                    .limit(MAX_TITLE_LINES)
                    .toList();
            text.reset();
            // If no line has the known column, the first with any text is taken, so that the error can list its cells.
            String headerLine = Stream.concat(
                            lines.stream().filter(each -> delimiter(each, known).isPresent()),
                            lines.stream().filter(each -> !each.matches("[\\s,;|\"]*+")))
                    .findFirst()
                    .orElseThrow(
                            () -> Problem.stop(name + " is empty, or has no header: a first line of column names"));
            titleLines = lines.indexOf(headerLine);
            for (int i = 0; i < titleLines; i++) {
                text.readLine();
            }
            line = titleLines + 1L;
            parser = format(headerLine, known).parse(text);
            records = parser.iterator();
            header = new ArrayList<>(records.next().stream().map(String::strip).toList());
        } catch (IOException | UncheckedIOException failure) {
            explain(name, line, failure);
            throw failure;
        }
        while (header.size() > 1 && header.get(header.size() - 1).isEmpty()) {
            header.remove(header.size() - 1);
        }
    }

    private static void explain(String name, long line, Exception failure) {
        if (ExceptionUtils.indexOfType(failure, CharacterCodingException.class) >= 0) {
            throw Problem.stop(name + " is not UTF-8. Save it as \"CSV UTF-8\"");
        }
        if (failure.getCause() instanceof CSVException) {
            throw Problem.stop(
                    name + ":" + line
                            + ": not valid CSV: a quoted cell does not end, or more follows its end. Write a quote inside one as \"\"");
        }
    }

    public List<String> header() {
        return header;
    }

    /** Throws unless each column has a name of its own. */
    public static void verifyNames(String file, List<String> names) {
        for (String name : names) {
            if (name.isEmpty() || Collections.frequency(names, name) > 1) {
                throw Problem.stop(file + ": its header has "
                                + (name.isEmpty() ? "a column with no name" : "two columns named " + name)
                                + ". Give each a name of its own")
                        .summarized(file + ": its columns do not each have a name of their own");
            }
        }
    }

    /** Gives each name that differs from a known one only in case the known spelling. */
    public static List<String> respell(List<String> names, Collection<String> known) {
        return names.stream()
                .map(given -> Names.match(given, known)
                        .filter(spelling -> !names.contains(spelling))
                        .orElse(given))
                .toList();
    }

    private static OptionalInt delimiter(String line, String known) {
        return DELIMITERS
                .chars()
                .filter(candidate -> line.indexOf(candidate) >= 0
                        && Arrays.stream(line.split(Pattern.quote(Character.toString(candidate)), -1))
                                .anyMatch(cell -> cell.replace("\"", "").strip().equalsIgnoreCase(known)))
                .findFirst();
    }

    private static CSVFormat format(String headerLine, String known) {
        char delimiter = (char) delimiter(headerLine, known)
                .orElseGet(() -> DELIMITERS
                        .chars()
                        .filter(candidate -> headerLine.indexOf(candidate) >= 0)
                        .findFirst()
                        .orElse(','));
        // Empty lines are kept, so that line numbers are right. If the header is padded, spaces are no part of values.
        return CSVFormat.RFC4180
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(headerLine.contains(delimiter + " "))
                .get();
    }

    /** Hands on the rows, and the reason for each bad one, with their lines. An empty cell, or \N, is null. */
    public void forEach(ObjLongConsumer<List<@Nullable String>> rows, ObjLongConsumer<String> bad) {
        int width = header.size();
        try {
            for (line = nextLine(); records.hasNext(); line = nextLine()) {
                List<String> cells = Arrays.asList(records.next().values());
                if (areBlank(cells)) {
                    continue;
                }
                if (cells.size() < width || !areBlank(cells.subList(width, cells.size()))) {
                    bad.accept(
                            "it has " + cells.size() + " cells, and the header " + width
                                    + ". Quote the cells that hold the delimiter",
                            line);
                    continue;
                }
                List<@Nullable String> values = new ArrayList<>(width);
                cells.subList(0, width).forEach(cell -> values.add(cell.isEmpty() || cell.equals("\\N") ? null : cell));
                rows.accept(values, line);
            }
        } catch (UncheckedIOException failure) {
            explain(name, line, failure);
            throw failure;
        }
    }

    private long nextLine() {
        return titleLines + parser.getCurrentLineNumber() + 1;
    }

    private static boolean areBlank(List<String> cells) {
        return cells.stream().allMatch(String::isBlank);
    }
}
