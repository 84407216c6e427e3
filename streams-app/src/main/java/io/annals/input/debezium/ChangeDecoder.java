package io.annals.input.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.annals.history.model.Event;
import io.annals.history.model.Event.Claim;
import io.annals.history.model.Event.Move;
import io.annals.history.model.Key;
import io.annals.history.order.Position;
import io.annals.history.order.Sender;
import io.annals.history.order.TableId;
import io.annals.input.stage.UnfitSetting;
import io.annals.schema.BadRecord;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.schema.Operation;
import io.annals.schema.Origin;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.StorableText;
import io.annals.schema.connect.Decoding;
import io.annals.schema.registry.RegistryFailure;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes the records of one partition. It throws {@link BadRecord} for one that it cannot read. For one thread. */
public final class ChangeDecoder {
    /**
     * An event, and what its record says about the source.
     *
     * @param keyForm a hash of the Kafka key without its values; null when there is no key
     * @param keyDiffersFromKafkaKey whether the history's key is known not to be the Kafka key
     * @param keysMayCollide whether it is computed from the Kafka key in a way that may give two rows the same one
     * @param lacksBefore whether this is an update that needs its before image, and has none
     * @param replacedCharacter whether a character that PostgreSQL cannot store was replaced
     * @param dropsTruncates whether the record has come through a transform that passes on no truncate
     * @param shapeChange set if the row has other fields than the one before it, or is the first
     */
    public record Decoded(
            Event event,
            @Nullable Integer keyForm,
            boolean keyDiffersFromKafkaKey,
            boolean keysMayCollide,
            boolean lacksBefore,
            boolean replacedCharacter,
            boolean dropsTruncates,
            ShapeChanges.@Nullable Change shapeChange) {}

    private static final int REMEMBERED_SHAPES = 256;

    private final SourceSettings settings;
    private final StandIns standIns;
    private final Inference inference;
    private final SourceWarnings warnings;
    private final RecordReader reader;
    private final KeyFields keys;
    private final ShapeChanges shapes;
    private final Map<List<String>, TableId> tables = new HashMap<>();
    private final IdentityHashMap<Shape, Map<List<String>, Projection>> projections = new IdentityHashMap<>();

    /** The form of the latest row. */
    private Form form;

    /** @param memory what {@link #memory} returned before a restart; empty at first */
    public ChangeDecoder(SourceSettings settings, Formats formats, byte[] memory, Consumer<String> warn) {
        this.settings = settings;
        standIns = new StandIns(settings.placeholder());
        inference = new Inference(standIns);
        warnings = new SourceWarnings(settings, warn);
        reader = new RecordReader(formats);
        keys = new KeyFields(settings, warnings);
        form = Form.stored(memory);
        shapes = new ShapeChanges(settings.names(), form, memory);
    }

    /** A null record has no schema, and its key must be read as the latest row's was. Keep this with the state. */
    public byte[] memory() {
        // Without a schema, only the fields' names can show that an omitted column has been renamed since.
        return form.bytes().length == 0 && !settings.omitCols().isEmpty() ? shapes.fieldList() : form.bytes();
    }

    /** Returns the types of the latest row's columns, under the names by which they are picked. Empty if it had no schema. */
    public static Map<String, ColumnType> pickedTypes(byte[] memory, SourceSettings settings) {
        Shape shape = Form.stored(memory).shape();
        return shape == null
                ? Map.of()
                : Projection.picked(shape, settings).stream()
                        .collect(toMap(
                                Projection.Field::name,
                                field -> field.decoding().type()));
    }

    /** Parses a version's {@code source_position}, which does not name its server. Returns null if it cannot. */
    public static @Nullable Position position(Origin origin, String server) {
        try {
            return origin.position() == null
                    ? null
                    : SourceBlock.position(origin.position(), origin.transaction(), server);
        } catch (NumberFormatException colonInFileName) {
            return null;
        }
    }

    /**
     * Makes a row that did not come from Debezium fit to be stored, as one that did would be. Throws {@link BadRecord}
     * if its key cannot be stored.
     */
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

    public Decoded decode(ChangeRecord record, KnownKeys known) {
        try {
            RecordReader.Value value = reader.value(record);
            KafkaKey key = reader.key(record.key(), record.headers());
            return value == null ? nullRecord(record, key, known) : event(record, key, value, known);
        } catch (IOException malformed) {
            throw RawJson.malformed(malformed);
        }
    }

    /** Reads only a record's key. Returns empty if the Kafka key is unreadable, or is not the history's key. */
    public Optional<Key> key(ChangeRecord record, KnownKeys known) {
        try {
            Decoded decoded = nullRecord(record, reader.key(record.key(), record.headers()), known);
            return decoded.event() instanceof Event.NullRecord keyed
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

    /** As {@link RecordReader#time}. */
    public Optional<Instant> time(ChangeRecord record) {
        return reader.time(record);
    }

    private Decoded nullRecord(ChangeRecord record, @Nullable KafkaKey key, KnownKeys known) {
        if (key == null) {
            // A table with no key follows each delete with such a record.
            if (settings.uniqueKey().isEmpty()) {
                throw new BadRecord("it has neither a key nor a value");
            }
            return plain(new Event.Nothing());
        }
        KeyFields.Matched matched = keys.match(key, null, null, form, known);
        RawRow fields = requireNonNull(matched.key());
        Projection projection;
        try {
            projection = projection(shape(fields, matched.shape()), fields.names());
        } catch (MissingColumn | UnfitSetting notInKafkaKey) {
            return plain(new Event.Nothing());
        }
        Row gone = differsFromHistoryKey(fields, projection) ? null : projection.key(fields);
        if (gone == null) {
            return plain(new Event.Nothing());
        }
        Origin origin = Origin.ofRecord(record.timestamp(), null, null, record.partition(), record.offset());
        return new Decoded(new Event.NullRecord(gone, origin), key.form(), false, false, false, false, false, null);
    }

    private static Decoded plain(Event event) {
        return new Decoded(event, null, false, false, false, false, false, null);
    }

    private Decoded event(ChangeRecord record, @Nullable KafkaKey key, RecordReader.Value value, KnownKeys known)
            throws IOException {
        Envelope envelope = value.envelope();
        if ("m".equals(envelope.op) || envelope.isBookkeeping()) {
            return plain(new Event.Nothing());
        }
        boolean isExtract = envelope.source.isExtract();
        Operation operation = operation(envelope);
        Position position = envelope.source.position();
        Origin origin = envelope.source.origin(envelope.millis, position, record);
        TableId table = table(envelope.source.table());
        if (operation == Operation.TRUNCATE) {
            return plain(new Event.Truncate(origin, position, table));
        }
        if (position == null && operation != Operation.READ) {
            warnings.withoutPosition(envelope);
        }
        if (isExtract && envelope.source.hasStoredKey()) {
            return plain(Event.Change.delete(Operation.DELETE, storedKey(value), origin, null));
        }
        boolean deletes = operation == Operation.DELETE;
        KeyFields.Matched matched = keys.match(key, value, deletes ? envelope.before() : newRow(value), form, known);
        RawRow fields = matched.key();
        RawRow raw = deletes ? deletedRow(matched) : requireNonNull(matched.row());
        Shape shape = shape(raw, matched.shape());
        Projection projection = projection(shape, fields == null ? List.of() : fields.names());
        boolean keyDiffers = fields == null ? record.keyKnown() : differsFromHistoryKey(fields, projection);
        boolean usesKafkaKey = fields != null && !keyDiffers;

        List<String> kafkaKey = fields == null ? List.of() : fields.names();
        if (deletes && keyDiffers && projection.excludes(raw, kafkaKey)) {
            return plain(new Event.Nothing());
        }
        Projection.Projected projected =
                deletes ? projection.deleted(usesKafkaKey ? requireNonNull(fields) : raw) : projection.row(raw);
        if (!deletes && !isExtract) {
            warnings.inspect(
                    raw,
                    shape,
                    projection,
                    operation == Operation.UPDATE && !envelope.hasBefore(),
                    envelope.isFlattened());
            warnings.ofLost(projected.screening().lost());
        }
        if (!deletes) {
            form = matched.flattenedDocument() ? value.form().ofFlattenedDocument(form) : value.form();
        }
        RawRow before = usesKafkaKey || operation != Operation.UPDATE ? null : envelope.before();
        boolean lacksBefore = keyDiffers && key != null && operation == Operation.UPDATE && before == null;
        Row oldKey = before == null ? null : oldKey(keys.match(key, value, before, form, known), kafkaKey);
        // A row that leaves the filter ends the version of the key that it had, whichever it has now.
        Row row = before != null && projected.screening().excludes() ? oldKey : projected.row();
        if (row == null) {
            return new Decoded(new Event.Nothing(), null, false, false, lacksBefore, false, false, null);
        }
        Move move = before == null
                ? halfOfMove(record, operation, fields, projection, keyDiffers)
                : oldKey == null || Key.of(oldKey).equals(Key.of(row)) ? null : new Move(oldKey);
        // An extract is refused if two of its rows get one key.
        boolean mayCollide = usesKafkaKey && projection.mayCollide() && !isExtract;
        Claim claim = keyDiffers || mayCollide ? claim(key, requireNonNullElse(before, raw), raw, mayCollide) : null;
        Event.Change change = new Event.Change(
                operation,
                row,
                projected.unavailable(),
                new Sender(table, matched.shape() == null, envelope.source.isMySql()),
                origin,
                position,
                move,
                claim,
                null,
                projected.screening());
        return new Decoded(
                change,
                key == null ? null : key.form(),
                keyDiffers,
                mayCollide,
                lacksBefore,
                projected.replaced(),
                envelope.isFlattened() && !matched.flattenedDocument(),
                // A document's fields come and go as they please, and an extract's have been checked.
                deletes || matched.flattenedDocument() || isExtract ? null : shapes.meet(table, shape));
    }

    private Row storedKey(RecordReader.Value value) throws IOException {
        Shape shape = value.form().shape();
        RawRow key = value.envelope().before();
        if (shape == null
                || key == null
                || !key.names().equals(shape.names())
                || key.values().contains(null)) {
            throw new BadRecord("it is a delete whose key does not fit its schema");
        }
        List<Column> columns = new ArrayList<>();
        Object[] values = new Object[shape.names().size()];
        for (int i = 0; i < values.length; i++) {
            Decoding decoding = shape.decodings().get(i);
            columns.add(new Column(settings.storedToday(shape.names().get(i), settings.names()), decoding.type()));
            values[i] = decoding.convert().apply(requireNonNull(key.values().get(i)));
        }
        return new Row(new Layout(columns, columns.stream().map(Column::name).toList()), values);
    }

    private static Claim claim(@Nullable KafkaKey key, RawRow before, RawRow after, boolean lasting) {
        return key != null
                ? new Claim(key.fields().hash(), key.fields().hash(), true, lasting)
                : new Claim(before.hash(), after.hash(), false);
    }

    /** MySQL spells a truncated table as the statement did, which need not be in the table's own case. */
    private TableId table(List<String> names) {
        if (tables.size() > REMEMBERED_SHAPES) {
            tables.clear();
        }
        return names.isEmpty()
                ? TableId.UNKNOWN
                : tables.computeIfAbsent(
                        names,
                        same -> new TableId(RawRow.hash(RawJson.text(names).toLowerCase(Locale.ROOT))));
    }

    private static Operation operation(Envelope envelope) {
        if (envelope.op == null && envelope.isCloudEvent()) {
            throw new BadRecord("it is in the CloudEvents format, which Annals does not read. Change the connector's"
                    + " value.converter from CloudEventsConverter to JsonConverter or an Avro converter");
        }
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

    /** Returns the row after the change, or null for a MongoDB document. */
    private static @Nullable RawRow newRow(RecordReader.Value value) {
        Envelope envelope = value.envelope();
        if (value.form().isDocuments() && envelope.document == null) {
            throw new BadRecord("it has no document. Set the connector's capture.mode to change_streams_update_full");
        }
        if (!value.form().isDocuments() && envelope.after == null) {
            throw new BadRecord("it has no row in after");
        }
        return envelope.after;
    }

    private static RawRow deletedRow(KeyFields.Matched matched) {
        RawRow before = matched.row();
        RawRow key = matched.key();
        if (before == null && key == null) {
            throw new BadRecord("it is a delete with no key and no row in before");
        }
        if (key == null || before == null) {
            return before != null ? before : requireNonNull(key);
        }
        // The key is the surer of the two, and some sources leave its columns out of before.
        return before.names().containsAll(key.names()) || matched.shape() != null ? before : key;
    }

    /** Returns the {@code unique_key} that an updated row had, which can change while its Kafka key stays. Null if the row was filtered out. */
    private @Nullable Row oldKey(KeyFields.Matched old, List<String> kafkaKey) {
        RawRow before = requireNonNull(old.row());
        Projection projection = projection(shape(before, old.shape()), List.of());
        return projection.excludes(before, kafkaKey) ? null : projection.key(before);
    }

    /** Debezium sends a change of its own key as a delete and an insert, which name each other in headers. */
    private @Nullable Move halfOfMove(
            ChangeRecord record, Operation operation, @Nullable RawRow key, Projection projection, boolean keyDiffers) {
        if (keyDiffers) {
            return null;
        }
        if (operation == Operation.DELETE) {
            return record.hasNewKey() ? new Move(null) : null;
        }
        try {
            KafkaKey old = operation == Operation.INSERT ? reader.jsonKey(record.oldKey()) : null;
            if (old == null) {
                return null;
            }
            // A router adds its field to the key, and not to the header.
            int size = old.fields().names().size();
            Row from = projection.key(
                    key != null && key.names().size() == size + 1
                            ? old.fields()
                                    .with(key.names().get(size), key.values().get(size))
                            : old.fields());
            return from == null ? null : new Move(from);
        } catch (BadRecord unreadableHeader) {
            // Connect's default header converter spells some types its own way. The change itself is sound.
            return null;
        }
    }

    private static boolean differsFromHistoryKey(RawRow key, Projection projection) {
        return key.names().size() != projection.keyFields().size()
                || !projection.keyFields().containsAll(key.names());
    }

    private Shape shape(RawRow row, @Nullable Shape declared) {
        return declared != null ? declared : inference.shape(row);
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
