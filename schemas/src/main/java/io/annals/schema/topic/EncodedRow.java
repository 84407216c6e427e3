package io.annals.schema.topic;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.SerializedString;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.avro.AvroReader;
import io.annals.schema.connect.ConnectSchema;
import io.annals.schema.connect.Decoding;
import io.annals.schema.connect.Decodings;
import io.annals.schema.connect.JsonSlice;
import io.annals.schema.registry.Frame;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A version that has not been decoded yet. A writer keeps many, and decodes each at most once: never, if a later record
 * has replaced it. Any thread may decode one, which throws {@link BadRecord} if it is malformed.
 */
public final class EncodedRow {
    /** A schema of the history topic, compiled for decoding. */
    static final class Shape {
        private final TableLayout table;
        private final List<SerializedString> fields = new ArrayList<>();
        private final List<Decoding> decodings = new ArrayList<>();
        private final BitSet all = new BitSet();
        private final BitSet ends = new BitSet();
        private final BitSet key = new BitSet();

        Shape(ConnectSchema struct) {
            table = HistorySchema.layout(struct);
            for (ConnectSchema field : struct.fields()) {
                decodings.add(Decodings.of(field, "").thenCastTo(table.layout().type(fields.size())));
                fields.add(new SerializedString(field.field()));
            }
            all.set(0, fields.size());
            table.layout().key().forEach(name -> key.set(table.layout().indexOf(name)));
            Stream.concat(table.identity().stream(), table.ends().stream())
                    .mapToInt(table.layout()::indexOf)
                    .filter(index -> index >= 0)
                    .forEach(ends::set);
        }

        private @Nullable Object decode(int index, @Nullable Object raw) {
            return raw == null ? null : decodings.get(index).convert().apply(raw);
        }
    }

    private final Shape shape;
    private final byte[] bytes;
    private final @Nullable Supplier<@Nullable Object> avro;

    private EncodedRow(Shape shape, byte[] bytes, @Nullable Supplier<@Nullable Object> avro) {
        this.shape = shape;
        this.bytes = bytes;
        this.avro = avro;
    }

    static EncodedRow ofJson(Shape shape, byte[] payload) {
        return new EncodedRow(shape, payload, null);
    }

    static EncodedRow ofAvro(AvroReader.Known<Shape> schema, Frame frame) {
        return new EncodedRow(schema.compiled(), frame.bytes(), () -> schema.read(frame));
    }

    public TableLayout table() {
        return shape.table;
    }

    public int size() {
        return bytes.length;
    }

    public TableRow decode() {
        return decode(shape.all);
    }

    /** Decodes only {@link TableLayout#identity} and {@link TableLayout#ends}. The other columns are NULL. */
    public TableRow decodeEnds() {
        return decode(shape.ends);
    }

    /** Decodes only the key's columns. The others are NULL. */
    public TableRow decodeKey() {
        return decode(shape.key);
    }

    private TableRow decode(BitSet wanted) {
        @Nullable Object[] row = new Object[shape.fields.size()];
        if (avro == null) {
            readJson(wanted, row);
        } else if (avro.get() instanceof Map<?, ?> fields) {
            for (int i = wanted.nextSetBit(0); i >= 0; i = wanted.nextSetBit(i + 1)) {
                row[i] = shape.decode(i, fields.get(shape.fields.get(i).getValue()));
            }
        } else {
            throw HistorySchema.notAVersion();
        }
        return new TableRow(shape.table, new Row(shape.table.layout(), row));
    }

    private void readJson(BitSet wanted, @Nullable Object[] row) {
        try (JsonParser json = new JsonSlice(bytes, 0, bytes.length).open()) {
            for (int i = 0, end = wanted.length(); i < end; i++) {
                if (!json.nextFieldName(shape.fields.get(i))) {
                    throw HistorySchema.notAVersion();
                }
                json.nextToken();
                if (wanted.get(i)) {
                    row[i] = shape.decode(i, RawJson.read(json));
                } else {
                    json.skipChildren();
                }
            }
        } catch (IOException malformed) {
            throw RawJson.malformed(malformed);
        }
    }
}
