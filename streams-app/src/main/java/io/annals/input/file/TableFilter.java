package io.annals.input.file;

import static java.util.stream.Collectors.joining;

import io.annals.base.Messages;
import io.annals.base.ParallelWork;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.input.debezium.RecordReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Picks one table's records out of files that mix several, where the records do not name their topic. It passes on
 * those of the table that the topic is named after, or all if there is no such table. Until it can tell which table
 * that is, the records wait on disk.
 */
public final class TableFilter implements AutoCloseable {
    private static final int TABLES_SHOWN = 10;
    /** What Debezium replaces when it names a topic after a table. */
    private static final Pattern NOT_IN_TOPIC = Pattern.compile("[^A-Za-z0-9._-]");

    /** A table that records have named. Its names are empty for the records that name none. */
    private record Table(int number, List<String> names, int matchLength) {}

    private final String topic;
    private final List<String> topicParts;
    private final BiConsumer<FileRecord, String> each;
    private final Messages messages;
    private final RecordReader reader = new RecordReader(Formats.FILES);
    private final Map<List<String>, Table> byNames = new HashMap<>();
    private final List<Table> tables = new ArrayList<>();
    private final Set<List<String>> passedOn = new HashSet<>();
    private final Set<List<String>> passedOver = new HashSet<>();
    private @Nullable RecordSpool waiting;
    private int bestMatch;
    private boolean decided;
    private boolean passesNullRecord = true;
    private long passedOverCount;

    public TableFilter(String topic, BiConsumer<FileRecord, String> each, Messages messages) {
        this.topic = topic;
        this.each = each;
        this.messages = messages;
        topicParts = List.of(topic.split("\\.", -1));
    }

    public void accept(FileRecord read, String place) {
        if (read.topic() != null) {
            release();
            each.accept(read, place);
            return;
        }
        Table table = byNames.computeIfAbsent(reader.table(read.record()), this::addTable);
        int matchLength = table.matchLength;
        bestMatch = decided ? bestMatch : Math.max(bestMatch, matchLength);
        // Whether this is a full match. A topic starts with the connector's prefix, and may lack the database's name.
        decided |= matchLength > 0 && matchLength >= Math.min(table.names.size(), topicParts.size() - 1);
        if (decided) {
            release();
        }
        if (decided || (waiting == null && table.names.isEmpty())) {
            pass(read.record(), table, place);
            return;
        }
        try {
            waiting = waiting == null ? new RecordSpool() : waiting;
            waiting.add(new RecordSpool.Entry(read.record(), table.number, place));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private Table addTable(List<String> names) {
        Table table = new Table(tables.size(), names, matchLength(names));
        tables.add(table);
        return table;
    }

    /** Counts how many of the table's names the topic ends with, from the table's own back to its database's. */
    private int matchLength(List<String> table) {
        int matchLength = 0;
        while (matchLength < Math.min(table.size(), topicParts.size())
                && NOT_IN_TOPIC
                        .matcher(table.get(table.size() - 1 - matchLength))
                        .replaceAll("_")
                        .equalsIgnoreCase(topicParts.get(topicParts.size() - 1 - matchLength))) {
            matchLength++;
        }
        return matchLength;
    }

    private void pass(ChangeRecord record, Table table, String place) {
        // A null record goes with the delete before it.
        boolean passes =
                record.value() == null ? passesNullRecord : (table.names.isEmpty() || table.matchLength >= bestMatch);
        passesNullRecord = passes;
        if (!table.names.isEmpty()) {
            (passes ? passedOn : passedOver).add(table.names);
        }
        if (passes) {
            each.accept(new FileRecord(null, record), place);
        } else if (record.value() != null || record.key() != null) {
            passedOverCount++;
        }
    }

    /** Passes on the waiting records of whichever table matches best so far. */
    public void release() {
        if (waiting == null) {
            return;
        }
        try (RecordSpool spool = waiting;
                ParallelWork<RecordSpool.Entry, List<RecordSpool.Entry>> parsed = new ParallelWork<>(
                        "parser",
                        ParallelWork.THREADS,
                        this::parse,
                        some -> some.forEach(
                                entry -> pass(entry.record(), tables.get(entry.table()), entry.place())))) {
            waiting = null;
            spool.forEach(entry -> parsed.add(entry, entry.record().size()));
            parsed.finish();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private List<RecordSpool.Entry> parse(List<RecordSpool.Entry> entries) {
        return entries.stream()
                .map(entry -> new RecordSpool.Entry(reader.parsedAhead(entry.record()), entry.table(), entry.place()))
                .toList();
    }

    /** Passes on the waiting records, reports the tables met, and returns how many records it has passed over. */
    public long finish() {
        release();
        if (passedOverCount > 0) {
            messages.say("passed over " + passedOverCount + (passedOverCount == 1 ? " record" : " records")
                    + " of other tables than " + topic + "'s: " + names(passedOver));
        }
        if (passedOn.size() > 1) {
            messages.warn("the records name no topic, and those of several tables were taken as " + topic + "'s: "
                    + names(passedOn)
                    + ". If they are not parts of one table, end topic with the schema and the table that you mean");
        }
        return passedOverCount;
    }

    private static String names(Set<List<String>> tables) {
        return tables.stream()
                        .map(table -> String.join(".", table))
                        .sorted()
                        .limit(TABLES_SHOWN)
                        .collect(joining(", "))
                + (tables.size() > TABLES_SHOWN ? " and " + (tables.size() - TABLES_SHOWN) + " more" : "");
    }

    @Override
    public void close() throws IOException {
        if (waiting != null) {
            waiting.close();
        }
    }
}
