package io.annals.inspect.verify;

import static java.util.Objects.requireNonNull;

import io.annals.base.Meter;
import io.annals.deployment.HistoryTopicReader;
import io.annals.deployment.Services;
import io.annals.history.model.Key;
import io.annals.kafka.Topic;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import io.annals.schema.topic.EncodedRow;
import io.annals.state.Scratch;
import io.annals.state.ScratchCodec;
import io.annals.target.Loaded;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The history topic's latest record of each version, kept on disk, to compare the table with. */
final class TopicRows {
    private static final int HEADER_BYTES = 2 * Integer.BYTES + Long.BYTES;

    /** A version's latest record. The row is null if the record withdraws the version. */
    private record LatestRecord(
            int partition, long offset, int epoch, @Nullable TableRow row) {
        boolean isIn(Loaded loaded) {
            return loaded.has(partition, offset, epoch);
        }
    }

    /** The names of the counts and the faults, for one kind of table. */
    record Words(String rows, String onTheirWay, Fault missing, Fault altered, Fault notInTopic) {
        static final Words POSTGRES = new Words(
                "rows", "on_their_way_to_the_table", Fault.ROW_MISSING, Fault.ROW_ALTERED, Fault.ROW_NOT_IN_TOPIC);
    }

    interface StoredRows {
        void forEach(Consumer<TableRow> each) throws SQLException;
    }

    private final Services services;
    private final HistoryTopicReader reader;
    private final Scratch scratch;
    private final ScratchCodec codec = new ScratchCodec();
    private final Set<String> columns = new HashSet<>();
    private @Nullable TableLayout sample;
    private long versions;

    TopicRows(Services services, Topic topic, Scratch scratch) {
        this.services = services;
        this.scratch = scratch;
        reader = new HistoryTopicReader(services, topic.name());
    }

    void catchUp() {
        reader.catchUp(this::take);
    }

    private void take(HistoryTopicReader.Read read) {
        String id = read.record().versionId();
        byte[] earlier = scratch.get(Scratch.Space.TOPIC_ROWS, id);
        if (!read.replaces(earlier == null ? 0 : ByteBuffer.wrap(earlier).getInt())) {
            return;
        }
        TableRow row = read.row(EncodedRow::decode);
        if (row != null && !row.table().equals(sample)) {
            sample = row.table();
            columns.addAll(sample.layout().names());
        }
        versions += earlier == null ? 1 : 0;
        byte[] encoded = row == null ? new byte[0] : codec.encode(row);
        ByteBuffer entry = ByteBuffer.allocate(HEADER_BYTES + encoded.length);
        entry.putInt(read.epoch())
                .putInt(read.partition())
                .putLong(read.offset())
                .put(encoded);
        scratch.put(Scratch.Space.TOPIC_ROWS, id, entry.array());
    }

    private LatestRecord decode(byte[] stored) {
        ByteBuffer header = ByteBuffer.wrap(stored);
        int epoch = header.getInt();
        return new LatestRecord(
                header.getInt(),
                header.getLong(),
                epoch,
                stored.length == HEADER_BYTES
                        ? null
                        : codec.tableRow(Arrays.copyOfRange(stored, HEADER_BYTES, stored.length)));
    }

    boolean hasRows() {
        return sample != null;
    }

    /** Returns those of the table's columns that the topic's rows have; null if there are no rows, or no table. */
    @Nullable
    TableLayout layout(TableSnapshot table) {
        return sample == null || !table.exists() ? null : table.layout(sample, columns);
    }

    /**
     * Compares a table with the topic, which must have been read at least as far as the table is loaded. A version
     * whose latest record is not loaded yet is only counted.
     *
     * @param asStored gives what the table keeps for a meta column's value
     */
    void check(Loaded loaded, StoredRows table, UnaryOperator<Object> asStored, Words words, Findings findings)
            throws SQLException {
        Meter meter = services.meter("comparing the table with the topic, rows", versions);
        table.forEach(row -> {
            meter.add(1);
            findings.count(words.rows, 1);
            LatestRecord latest = takeLatest(row);
            if (latest != null && !latest.isIn(loaded)) {
                findings.count(words.onTheirWay, 1);
            } else if (latest == null || latest.row == null) {
                findings.add(words.notInTopic, key(row), version(row));
            } else {
                List<String> altered = altered(latest.row, row.row(), asStored);
                if (!altered.isEmpty()) {
                    findings.add(
                            words.altered, key(latest.row), String.join(", ", altered) + " in " + version(latest.row));
                }
            }
        });
        try (Scratch.Cursor rest = scratch.scan(Scratch.Space.TOPIC_ROWS, new byte[0])) {
            while (rest.hasNext()) {
                LatestRecord latest = decode(rest.take());
                if (latest.row != null && latest.isIn(loaded)) {
                    findings.add(words.missing, key(latest.row), version(latest.row));
                } else if (latest.row != null) {
                    findings.count(words.onTheirWay, 1);
                }
            }
        }
    }

    /** Removes it, so that the versions left over are those the table lacks and a repeated id is a fault. */
    private @Nullable LatestRecord takeLatest(TableRow row) {
        String id = String.valueOf(row.meta(MetaColumn.VERSION_ID));
        byte[] stored = scratch.get(Scratch.Space.TOPIC_ROWS, id);
        scratch.put(Scratch.Space.TOPIC_ROWS, id, null);
        return stored == null ? null : decode(stored);
    }

    private List<String> altered(TableRow version, Row stored, UnaryOperator<Object> asStored) {
        Row sent = version.row();
        return columns.stream()
                .filter(name -> {
                    Object value = sent.value(name);
                    if (value != null && version.table().meta().containsValue(name)) {
                        value = asStored.apply(value);
                    }
                    return !CellValues.isStored(type(sent, name), value, type(stored, name), stored.value(name));
                })
                .sorted()
                .toList();
    }

    private static ColumnType type(Row row, String column) {
        int index = row.layout().indexOf(column);
        return index < 0
                ? ColumnType.of(Kind.UNKNOWN)
                : row.layout().columns().get(index).type();
    }

    private static String key(TableRow row) {
        return Key.of(row.row()).text();
    }

    private static String version(TableRow row) {
        return "the version from " + PgText.of(requireNonNull(row.meta(MetaColumn.VALID_FROM)));
    }
}
