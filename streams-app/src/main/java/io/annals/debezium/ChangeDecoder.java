package io.annals.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.history.Event;
import io.annals.history.Event.Claim;
import io.annals.history.Event.Move;
import io.annals.history.Key;
import io.annals.history.Position;
import io.annals.schema.BadRecord;
import io.annals.schema.Names;
import io.annals.schema.Operation;
import io.annals.schema.Origin;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.registry.RegistryFailure;
import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes the records of one partition. It throws {@link BadRecord} for one that it cannot read. For one thread. */
public final class ChangeDecoder {
    /**
     * An event, and what its record says about the source.
     *
     * @param keyForm a hash of the Kafka key less its values; null when there is no key
     * @param foreignKey whether the history's key is known not to be the Kafka key
     * @param lacksBefore whether this is an update that would need its old row to be applied, and has none
     */
    public record Decoded(
            Event event,
            @Nullable Integer keyForm,
            boolean foreignKey,
            boolean lacksBefore,
            boolean replacedCharacter) {}

    private static final int REMEMBERED_SHAPES = 256;

    private final SourceSettings settings;
    private final StandIns standIns;
    private final Inference inference;
    private final SourceWarnings warnings;
    private final RecordReader reader;
    private final IdentityHashMap<Shape, Map<List<String>, Projection>> projections = new IdentityHashMap<>();

    /** The latest row's. */
    private Form form;

    /** The memory is what {@link #memory} returned before a restart; empty at first. */
    public ChangeDecoder(SourceSettings settings, Formats formats, byte[] memory, Consumer<String> warn) {
        this.settings = settings;
        standIns = new StandIns(settings.placeholder());
        inference = new Inference(standIns);
        warnings = new SourceWarnings(settings, warn);
        reader = new RecordReader(formats);
        form = Form.stored(memory);
    }

    /** A null record has no schema, and its key must be read as the latest row's was. Keep this with the state. */
    public byte[] memory() {
        return form.bytes();
    }

    /** The position that a version's row spells, taken to be on this server. */
    public static @Nullable Position position(Origin origin, String server) {
        try {
            return origin.position() == null ? null : SourceBlock.position(origin.position(), server);
        } catch (NumberFormatException colonInFileName) {
            return null;
        }
    }

    /** A row that did not come from Debezium, as one that did would be kept. Throws {@link BadRecord} if its key cannot be. */
    public static Row storable(Row row) {
        @Nullable Object[] values = row.copyOfValues(row.size());
        for (int i = 0; i < values.length; i++) {
            Object value = values[i];
            values[i] = value == null
                    ? null
                    : StorableText.of(
                            value, row.layout().columns().get(i).type().kind());
        }
        Row storable = new Row(row.layout(), values);
        if (!Key.of(storable).equals(Key.of(row))) {
            throw new BadRecord("its key holds a character that PostgreSQL cannot store");
        }
        return Projection.checkKey(storable);
    }

    public Decoded decode(ChangeRecord record) {
        try {
            RecordReader.Value value = reader.value(record);
            KafkaKey key = reader.key(record.key(), record.headers());
            return value == null ? nullRecord(record, key) : event(record, key, value.envelope(), value.form());
        } catch (IOException malformed) {
            throw RawJson.malformed(malformed);
        }
    }

    /** The key of a record whose value may be unreadable; empty if its Kafka key is too, or is not the history's. */
    public Optional<Key> key(ChangeRecord record) {
        try {
            return nullRecord(record, reader.key(record.key(), record.headers()))
                                    .event()
                            instanceof Event.NullRecord keyed
                    ? Optional.of(Key.of(keyed.key()))
                    : Optional.empty();
        } catch (BadRecord unreadable) {
            return Optional.empty();
        } catch (RegistryFailure failure) {
            if (failure.is(RegistryFailure.Cause.UNKNOWN_SCHEMA)) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    private Decoded nullRecord(ChangeRecord record, @Nullable KafkaKey key) {
        if (key == null) {
            // A table with no key follows each delete with such a record.
            if (settings.uniqueKey().isEmpty()) {
                throw new BadRecord("it has neither a key nor a value");
            }
            return plain(new Event.Nothing());
        }
        RawRow fields = keyFields(key, form);
        Projection projection;
        try {
            projection = projection(shape(fields, form), fields.names());
        } catch (MissingColumn notInKafkaKey) {
            return plain(new Event.Nothing());
        }
        if (isForeign(key, form, projection)) {
            return plain(new Event.Nothing());
        }
        Origin origin = new Origin(record.timestamp(), null, null, record.partition(), record.offset());
        return new Decoded(new Event.NullRecord(projection.key(fields), origin), key.form(), false, false, false);
    }

    private static Decoded plain(Event event) {
        return new Decoded(event, null, false, false, false);
    }

    private Decoded event(ChangeRecord record, @Nullable KafkaKey key, Envelope envelope, Form arrived)
            throws IOException {
        if ("m".equals(envelope.op)) {
            return plain(new Event.Nothing());
        }
        Operation operation = operation(envelope);
        Position position = envelope.source.position();
        Origin origin = envelope.source.origin(envelope.millis, position, record);
        if (operation == Operation.TRUNCATE) {
            return plain(new Event.Truncate(origin, position));
        }
        if (position == null && envelope.isFlattened() && operation != Operation.READ) {
            warnings.withoutPosition();
        }
        boolean deletes = operation == Operation.DELETE;
        RawRow raw = deletes ? deletedRow(key, envelope, arrived) : newRow(key, envelope, arrived);
        Shape shape = shape(raw, arrived);
        Projection projection = projection(
                shape,
                key == null || (key.isPlain() && !arrived.isDocuments())
                        ? List.of()
                        : keyFields(key, arrived).names());
        boolean foreign = key == null ? record.keyKnown() : isForeign(key, arrived, projection);
        boolean keyed = key != null && !foreign;

        Projection.Projected projected;
        if (deletes) {
            projected = new Projection.Projected(
                    projection.key(keyed ? keyFields(requireNonNull(key), arrived) : raw), List.of(), false);
        } else {
            projected = projection.row(raw);
            warnings.inspect(raw, shape, projection, operation == Operation.UPDATE && !envelope.hasBefore());
            form = arrived;
        }
        RawRow before = keyed || operation != Operation.UPDATE ? null : envelope.before();
        Move move = keyed || before == null
                ? halfOfMove(record, operation, projection, foreign)
                : move(before, projected.row(), arrived);
        Claim claim = !foreign
                ? null
                : key != null
                        ? new Claim(key.fields().hash(), key.fields().hash(), true)
                        : new Claim(requireNonNullElse(before, raw).hash(), raw.hash(), false);
        Event.Change change = new Event.Change(
                operation,
                projected.row(),
                projected.unavailable(),
                arrived.shape() == null,
                origin,
                position,
                move,
                claim);
        return new Decoded(
                change,
                key == null ? null : key.form(),
                foreign,
                foreign && key != null && operation == Operation.UPDATE && before == null,
                projected.replaced());
    }

    private static Operation operation(Envelope envelope) {
        if (envelope.op == null) {
            throw new BadRecord("it is not a Debezium change event: it has no op. If it is flattened, set add.fields="
                    + Envelope.NEEDED_FIELDS + " on ExtractNewRecordState");
        }
        return switch (envelope.op.toString()) {
            case "c" -> envelope.source.isSnapshot() ? Operation.READ : Operation.INSERT;
            case "r" -> Operation.READ;
            case "u" -> Operation.UPDATE;
            case "d" -> Operation.DELETE;
            case "t" -> Operation.TRUNCATE;
            default -> throw new BadRecord("its op is none of Debezium's: c, r, u, d, t and m");
        };
    }

    private static RawRow newRow(@Nullable KafkaKey key, Envelope envelope, Form arrived) {
        if (arrived.isDocuments()) {
            if (envelope.document == null) {
                throw new BadRecord(
                        "it has no document. Set the connector's capture.mode to change_streams_update_full");
            }
            return MongoRows.row(key, envelope.document);
        }
        if (envelope.after == null) {
            throw new BadRecord("it has no row in after");
        }
        return envelope.after;
    }

    private RawRow deletedRow(@Nullable KafkaKey key, Envelope envelope, Form arrived) throws IOException {
        if (arrived.isDocuments()) {
            return MongoRows.row(key, null);
        }
        RawRow before = envelope.before();
        if (before == null && key == null) {
            throw new BadRecord("it is a delete with no key and no row in before");
        }
        if (key == null || before == null) {
            return before != null ? before : keyFields(requireNonNull(key), arrived);
        }
        // The key is the surer of the two, and some sources leave its columns out of before.
        RawRow fields = keyFields(key, arrived);
        return before.names().containsAll(fields.names()) || arrived.shape() != null ? before : fields;
    }

    /** A row whose unique_key changes while its Kafka key does not. */
    private @Nullable Move move(RawRow before, Row after, Form arrived) {
        Row from = projection(shape(before, arrived), List.of()).key(before);
        return Key.of(from).equals(Key.of(after)) ? null : new Move(from);
    }

    /** Debezium sends a change of its own key as a delete and an insert, which name each other in headers. */
    private @Nullable Move halfOfMove(
            ChangeRecord record, Operation operation, Projection projection, boolean foreign) {
        if (foreign) {
            return null;
        }
        if (operation == Operation.DELETE) {
            return record.hasNewKey() ? new Move(null) : null;
        }
        try {
            KafkaKey old = operation == Operation.INSERT ? reader.jsonKey(record.oldKey()) : null;
            return old == null ? null : new Move(projection.key(old.fields()));
        } catch (BadRecord unreadableHeader) {
            // Connect's default header converter spells some types its own way. The change itself is sound.
            return null;
        }
    }

    private RawRow keyFields(KafkaKey key, Form arrived) {
        if (arrived.isDocuments()) {
            return MongoRows.row(key, null).filter(MongoRows.ID::equals);
        }
        if (!key.isPlain()) {
            return key.fields();
        }
        if (settings.uniqueKey().size() != 1) {
            throw new BadRecord("its key is a plain value. Set unique_key to the one column that it is");
        }
        String stored = settings.uniqueKey().get(0);
        String field = settings.columns().getOrDefault(stored, stored);
        return RawRow.of(
                arrived.shape() == null
                        ? field
                        : Names.match(field, arrived.shape().names()).orElse(field),
                key.fields().values().get(0));
    }

    private boolean isForeign(KafkaKey key, Form arrived, Projection projection) {
        List<String> fields = keyFields(key, arrived).names();
        return fields.size() != projection.keyFields().size()
                || !projection.keyFields().containsAll(fields);
    }

    private Shape shape(RawRow row, Form arrived) {
        return arrived.shape() != null ? arrived.shape() : inference.shape(row);
    }

    private Projection projection(Shape shape, List<String> kafkaKey) {
        if (projections.size() > REMEMBERED_SHAPES) {
            projections.clear();
        }
        return projections
                .computeIfAbsent(shape, unused -> new HashMap<>())
                .computeIfAbsent(kafkaKey, names -> new Projection(shape, names, settings, standIns));
    }
}
