package io.annals.input.debezium;

import io.annals.history.model.Screening;
import io.annals.input.stage.Stage;
import io.annals.schema.BadRecord;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.Names;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.StorableText;
import io.annals.schema.connect.Decoding;
import io.annals.schema.table.TableFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns raw rows of one shape into stored rows: picks and renames columns, decodes values, takes them through the {@link Stage} if there is one, and finds the key. For one thread. */
final class Projection {
    /** A PostgreSQL index entry may have 2,704 bytes. This leaves room for the rest of the table's primary key. */
    static final int MAX_KEY_BYTES = 2000;

    private static final int NOT_IN_SCHEMA = -2;
    private static final Set<Object> ZEROS =
            Set.of("", false, "0", "AA==", "1970-01-01T00:00:00.000000Z", "1970-01-01T00:00:00Z");

    /**
     * @param row null if the history can have nothing of it: it is filtered out, or deleted, and has no key
     * @param unavailable the columns for which Debezium sent its placeholder, and not the value
     * @param replaced whether a character that PostgreSQL cannot store was replaced
     */
    record Projected(@Nullable Row row, List<String> unavailable, boolean replaced, Screening screening) {}

    record Field(String sentAs, String name, Decoding decoding) {}

    /** The values of the picked columns. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Picked(@Nullable Object[] values, List<String> unavailable, boolean replaced) {}

    private final Shape shape;
    private final StandIns placeholders;
    private final boolean hasSecrets;
    private final List<Column> columns = new ArrayList<>();
    private final List<Decoding> decodings = new ArrayList<>();
    private final @Nullable Stage stage;
    private final Layout layout;

    /** Each source field's index among the picked columns, or -1 if the history leaves it out. */
    private final Map<String, Integer> indexes = new HashMap<>();

    private final Set<String> keyFields = new HashSet<>();
    private List<String> lastNames = List.of();
    private int[] lastPlaces = new int[0];

    /** @param kafkaKey the source names of the Kafka key's fields, for when no unique_key is set */
    Projection(Shape shape, List<String> kafkaKey, SourceSettings settings, StandIns placeholders) {
        this.shape = shape;
        this.placeholders = placeholders;
        hasSecrets = !settings.hashing().columns().isEmpty();
        Map<String, String> storedNames = new HashMap<>();
        shape.names().forEach(field -> indexes.put(field, -1));
        for (Field field : picked(shape, settings)) {
            storedNames.put(field.sentAs, field.name);
            indexes.put(field.sentAs, columns.size());
            decodings.add(field.decoding);
            columns.add(new Column(field.name, field.decoding.type()));
        }
        List<String> sourceKey = kafkaKey.stream()
                .map(field -> storedNames.getOrDefault(field, field))
                .toList();
        stage = settings.stage().isEmpty()
                ? null
                : settings.stageFor(
                        columns,
                        settings.uniqueKey(),
                        sourceKey,
                        shape.schemas().isEmpty());
        layout = stage != null
                ? stage.layout()
                : new Layout(columns, key(settings.uniqueKey().isEmpty() ? sourceKey : settings.uniqueKey()));
        layout.key().forEach(name -> checkKeyType(name, layout.type(layout.indexOf(name))));
        Collection<String> inKey = stage != null ? stage.keyInputs() : layout.key();
        storedNames.forEach((field, name) -> {
            if (inKey.contains(name)) {
                keyFields.add(field);
            }
        });
    }

    /** Returns the fields that the history stores, or that its SQL can read. */
    static List<Field> picked(Shape shape, SourceSettings settings) {
        Map<Integer, String> names = new TreeMap<>();
        List<String> today = settings.names().today(shape.names());
        for (int i = 0; i < today.size(); i++) {
            int index = i;
            settings.stage().requireUnshadowed(today.get(i));
            settings.storedName(today.get(i), today).ifPresent(name -> names.put(index, storable(name)));
        }
        List<Field> fields = new ArrayList<>();
        names.forEach((index, name) -> {
            Decoding declared = shape.decodings().get(index);
            Decoding decoding = settings.cells() != null
                    ? settings.cells().apply(name)
                    : settings.hintFor(name, names.values())
                            .map(hint -> shape.isText(index)
                                    ? hint.after(declared)
                                    : hint.decoding(shape.schemas().isEmpty() ? null : declared))
                            .orElse(declared);
            fields.add(new Field(shape.names().get(index), name, decoding));
        });
        return fields;
    }

    private static String storable(String name) {
        if (name.isEmpty() || !StorableText.of(name).equals(name)) {
            throw new BadRecord("a column's name is empty or holds a character that PostgreSQL cannot store");
        }
        return name;
    }

    private List<String> key(List<String> wanted) {
        if (wanted.isEmpty()) {
            throw new BadRecord(
                    "it has no key that names columns. Set unique_key, or the connector's message.key.columns");
        }
        Layout all = new Layout(columns, List.of());
        List<String> key = new ArrayList<>();
        for (String name : wanted) {
            int index = TableFormat.find(name, all);
            if (index < 0) {
                throw new MissingColumn(name, all.names(), shape.schemas().isEmpty());
            }
            key.add(columns.get(index).name());
        }
        return key.stream().distinct().toList();
    }

    private static void checkKeyType(String name, ColumnType type) {
        if (type.kind().isJson() || type.kind() == Kind.POINT) {
            throw new BadRecord("the key column " + name + " has the type " + type
                    + ", which cannot be a key. Make it text in column_types");
        }
    }

    Layout layout() {
        return layout;
    }

    /** Whether a whole row does not pass the filter. */
    boolean isFilteredOut(RawRow row) {
        return stage != null && stage.excludes(pick(row).values);
    }

    /** The source's names for the key's columns. */
    Set<String> keyFields() {
        return keyFields;
    }

    /** Whether two Kafka keys may give one key of the history. */
    boolean mayCollide() {
        return stage != null && stage.mayCollide();
    }

    /** Returns the name under which the history picks a field, or empty if it leaves the field out. */
    Optional<String> storedName(String field) {
        return Optional.ofNullable(indexes.get(field))
                .filter(index -> index >= 0)
                .map(index -> columns.get(index).name());
    }

    Projected row(RawRow raw) {
        Picked picked = pick(raw);
        if (stage == null) {
            return new Projected(
                    checkKey(new Row(layout, picked.values)), picked.unavailable, picked.replaced, Screening.NONE);
        }
        Stage.Staged staged = stage.apply(picked.values, picked.unavailable);
        return new Projected(
                staged.row() == null ? null : checkKey(staged.row()),
                staged.unavailable(),
                picked.replaced,
                staged.screening());
    }

    /** Decodes only the key's columns, because Debezium may have made up the other values of a delete. Returns null if no version can have the key. */
    @Nullable
    Row key(RawRow raw) {
        @Nullable Object[] values = pick(raw.filter(keyFields::contains)).values;
        Row key = stage == null ? new Row(layout, values) : stage.key(values);
        return key == null ? null : checkKey(key);
    }

    Projected deleted(RawRow raw) {
        return new Projected(key(raw), List.of(), false, stage == null ? Screening.NONE : stage.ofDelete());
    }

    /** Whether a row's before image is a real one, and does not pass the filter. */
    boolean excludes(RawRow before, List<String> kafkaKey) {
        if (stage == null
                || before.filter(field -> !kafkaKey.contains(field)).values().stream()
                        .allMatch(Projection::mayBeMadeUp)) {
            return false;
        }
        Picked picked = pick(before);
        return picked.unavailable.isEmpty() && stage.excludes(picked.values);
    }

    /** Where it has no value for a NOT NULL column, Debezium sends its type's zero. */
    private static boolean mayBeMadeUp(@Nullable Object raw) {
        return raw == null || ZEROS.contains(raw) || (raw instanceof Number number && number.doubleValue() == 0);
    }

    private Picked pick(RawRow raw) {
        @Nullable Object[] values = new Object[decodings.size()];
        List<String> unavailable = new ArrayList<>(0);
        boolean replaced = false;
        int[] places = places(raw.names());
        for (int i = 0; i < places.length; i++) {
            int index = places[i];
            Object value = raw.values().get(i);
            if (index == NOT_IN_SCHEMA) {
                throw new BadRecord("it has the field \"" + raw.names().get(i) + "\", which is not among its schema's "
                        + shape.names().size() + " columns");
            }
            if (index < 0 || value == null) {
                continue;
            }
            Column column = columns.get(index);
            if (placeholders.matches(value)) {
                unavailable.add(column.name());
                continue;
            }
            Object decoded = decode(index, value);
            Kind kind = column.type().kind();
            values[index] = kind.isText() ? StorableText.of(decoded, kind) : decoded;
            if (!decoded.equals(values[index])) {
                if (keyFields.contains(raw.names().get(i))) {
                    throw new BadRecord("the key column " + column.name()
                            + " holds NUL or half of a surrogate pair, which PostgreSQL cannot store");
                }
                replaced = true;
            }
        }
        return new Picked(values, unavailable, replaced);
    }

    /** Returns each field's index among the picked columns. */
    private int[] places(List<String> names) {
        if (!names.equals(lastNames)) {
            lastNames = names;
            lastPlaces = new int[names.size()];
            Arrays.setAll(lastPlaces, i -> indexes.getOrDefault(names.get(i), NOT_IN_SCHEMA));
        }
        return lastPlaces;
    }

    private Object decode(int index, Object raw) {
        try {
            return decodings.get(index).convert().apply(raw);
        } catch (BadRecord unfit) {
            Column column = columns.get(index);
            // The reason may quote the value.
            throw new BadRecord("column " + column.name() + ": "
                    + (hasSecrets ? "it is not a value of type " + column.type() : unfit.reason()));
        }
    }

    /** Returns the row, or throws {@link BadRecord} if its key has a NULL or is too long to index. */
    static Row checkKey(Row row) {
        Layout layout = row.layout();
        int bytes = 0;
        for (String name : layout.key()) {
            Object part = row.value(name);
            if (part == null) {
                throw new BadRecord("the key column " + name + " is NULL or missing");
            }
            bytes += part instanceof Long
                    ? Long.BYTES
                    : Names.bytes(PgText.of(part)) * (part instanceof List ? Long.BYTES : 1);
        }
        if (bytes > MAX_KEY_BYTES) {
            throw new BadRecord("its key is longer than the limit of " + MAX_KEY_BYTES
                    + " bytes, which is about what PostgreSQL can index. Choose a shorter unique_key");
        }
        return row;
    }
}
