package io.annals.engine.memory;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.history.model.Counts;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.Outcome;
import io.annals.history.model.Result;
import io.annals.history.model.RetainedChanges;
import io.annals.history.model.RetainedInMemory;
import io.annals.history.model.Truncates;
import io.annals.history.model.Write;
import io.annals.input.Pipeline;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.schema.Row;
import io.annals.schema.Times;
import io.annals.schema.Version;
import io.annals.schema.table.TableFormat;
import io.annals.schema.table.TableRow;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One history whose states are in the heap. It hands on each version once nothing can change it any more. */
final class MemoryHistory {
    /** The state is encoded: as objects, the garbage collector would spend a quarter of the time copying it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Kept(byte[] state, @Nullable Integer partition) {}

    /** A key's retained changes and rows under order_by: valid_time, where any row can change until the input ends. */
    private record Sorted(RetainedInMemory retained, Map<String, Version> rows) {}

    private static final Comparator<Version> ROW_ORDER = Comparator.comparing(Version::validFrom)
            .thenComparing(Version::seq)
            .thenComparing(version -> version.recorded() == null
                    ? Instant.MIN
                    : version.recorded().from());

    private final HistoryConfig config;
    private final Pipeline pipeline;
    private final TableFormat format;
    private final Consumer<TableRow> output;
    private final Counts counts = new Counts();
    private final KeyStateCodec codec = new KeyStateCodec(new Layouts((id, layout) -> {}));
    private final Map<Key, Kept> keys = new LinkedHashMap<>();
    private final Map<Key, Sorted> sorted = new LinkedHashMap<>();
    private final Set<Integer> partitions = new HashSet<>();
    private Truncates truncates = Truncates.NONE;
    private @Nullable Supplier<Problem> unlessOnePartition;
    private List<String> keyColumns = List.of();
    private boolean hasKafkaKeys;

    MemoryHistory(HistoryConfig config, Formats formats, Consumer<TableRow> output, Messages messages) {
        this.config = config;
        this.output = output;
        pipeline = new Pipeline(
                config.input(), config.rules(), formats, config.newColumnCheck(messages), new byte[0], messages);
        format = config.output().newTableFormat();
    }

    HistoryConfig config() {
        return config;
    }

    Counts counts() {
        return counts;
    }

    Result accept(ChangeRecord record) {
        if (record.partition() != null) {
            partitions.add(record.partition());
        }
        Result result = pipeline.accept(record, new View(record.partition()));
        if (unlessOnePartition != null && partitions.size() > 1) {
            throw unlessOnePartition.get();
        }
        if (partitions.size() > 1) {
            result.states().keySet().forEach(key -> checkPartition(key, record.partition()));
        }
        counts.add(result);
        store(result, record.partition());
        if (!result.truncates().unswept().isEmpty()) {
            List.copyOf(keys.entrySet())
                    .forEach(key -> store(
                            pipeline.sweep(
                                    key.getKey(),
                                    codec.decode(key.getValue().state),
                                    new View(null),
                                    result.truncates()),
                            key.getValue().partition));
        }
        truncates = result.truncates().swept();
        return result;
    }

    /** Counts records that are of other tables. */
    void passOver(long records) {
        counts.add(Outcome.IGNORED, records);
    }

    private void checkPartition(Key key, @Nullable Integer partition) {
        Kept kept = keys.get(key);
        if (kept != null && kept.partition != null && partition != null && !partition.equals(kept.partition)) {
            throw Problem.stop(
                    config.name() + ": the key " + key.text() + " is in partitions " + kept.partition + " and "
                            + partition + " of " + config.input().topic()
                            + ", so the order of its changes is not known. Sort the records by time and remove their partition field");
        }
    }

    private void store(Result result, @Nullable Integer partition) {
        result.states().forEach((key, state) -> keys.put(key, new Kept(codec.encode(state), partition)));
        if (config.byValidTime()) {
            result.retained().forEach((key, edits) -> sorted(key).retained.apply(edits));
            result.writes()
                    .forEach(
                            write -> write.applyTo(sorted(Key.of(write.version().row())).rows));
            return;
        }
        for (Write write : result.writes()) {
            if (write.version().validTo() != null) {
                output.accept(format.row(write.version()));
            }
        }
    }

    private Sorted sorted(Key key) {
        return sorted.computeIfAbsent(key, unused -> new Sorted(new RetainedInMemory(Map.of()), new LinkedHashMap<>()));
    }

    void finish() {
        Stream<Version> left = config.byValidTime()
                ? sorted.values().stream()
                        .flatMap(key -> key.rows.values().stream().sorted(ROW_ORDER))
                : keys.values().stream()
                        .flatMap(kept -> Stream.ofNullable(
                                codec.decode(kept.state).timeline().open()));
        left.map(format::row).forEach(output);
    }

    /** The keys as one partition's task would see them. */
    private final class View implements Pipeline.Partition {
        private final @Nullable Integer partition;

        View(@Nullable Integer partition) {
            this.partition = partition;
        }

        @Override
        public @Nullable KeyState find(Key key, @Nullable Integer keyForm) {
            hasKafkaKeys |= keyForm != null;
            Kept kept = keys.get(key);
            return kept == null || (partition != null && kept.partition != null && !partition.equals(kept.partition))
                    ? null
                    : codec.decode(kept.state);
        }

        @Override
        public List<String> keyColumns() {
            return keyColumns;
        }

        @Override
        public @Nullable Row lastRow(Key key) {
            Kept kept = keys.get(key);
            return kept == null ? null : KeyState.lastRowOf(codec.decode(kept.state));
        }

        @Override
        public RetainedChanges retained(Key key) {
            return sorted(key).retained;
        }

        @Override
        public Truncates truncates() {
            return truncates;
        }

        @Override
        public boolean hasKafkaKeys() {
            return hasKafkaKeys;
        }

        @Override
        public void requireOnlyPartition(Supplier<Problem> otherwise) {
            unlessOnePartition = otherwise;
        }

        @Override
        public void meetTruncate(Instant time) {
            requireOnlyPartition(
                    () -> Problem.stop(
                            config.name() + ": the source table was truncated at " + Times.iso(time)
                                    + ", and build can apply that only to the records of one partition. Sort the records by time and remove their partition field"));
        }

        @Override
        public void keyedBy(List<String> columns) {
            if (!keyColumns.isEmpty() && !keyColumns.equals(columns)) {
                throw Problem.stop(
                        config.name() + ": the key of " + config.input().topic() + " changes from " + keyColumns
                                + " to " + columns + ". Set unique_key, or build the two parts apart");
            }
            keyColumns = columns;
        }
    }
}
