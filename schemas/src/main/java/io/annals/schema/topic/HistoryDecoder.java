package io.annals.schema.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import io.annals.schema.avro.AvroReader;
import io.annals.schema.connect.ConnectJson;
import io.annals.schema.connect.ConnectSchema;
import io.annals.schema.connect.Decoding;
import io.annals.schema.connect.Decodings;
import io.annals.schema.registry.Frame;
import io.annals.schema.registry.Registry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Reads what any {@link HistoryEncoder} writes. For one thread. */
public final class HistoryDecoder {
    private record Shape(TableLayout table, List<String> fields, List<Decoding> decodings) {
        @Nullable
        Object decode(int place, @Nullable Object raw) {
            return raw == null ? null : decodings.get(place).convert().apply(raw);
        }
    }

    private final ConnectJson<Shape> jsonValues = new ConnectJson<>((schema, bytes) -> compile(schema));
    private final AvroReader<Shape> avroValues;
    private final AvroReader<ConnectSchema> avroKeys;

    public HistoryDecoder(@Nullable Registry registry) {
        Registry own = registry == null ? null : registry.forOutput();
        avroValues = new AvroReader<>(own, (schema, bytes) -> compile(schema));
        avroKeys = new AvroReader<>(own, (schema, bytes) -> schema);
    }

    private static Shape compile(ConnectSchema struct) {
        TableLayout table = HistorySchema.layout(struct);
        List<Decoding> decodings = new ArrayList<>();
        for (ConnectSchema field : struct.fields()) {
            decodings.add(Decodings.of(field, "")
                    .thenCastTo(table.layout().columns().get(decodings.size()).type()));
        }
        return new Shape(
                table, struct.fields().stream().map(ConnectSchema::field).toList(), decodings);
    }

    /** Throws {@link BadRecord} for a record that is not ours, or not in a known format. */
    public HistoryRecord read(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        String format = HistoryHeaders.text(headers, HistoryHeaders.FORMAT);
        if (!HistoryHeaders.CURRENT_FORMAT.equals(format) || key == null) {
            throw new BadRecord(
                    format == null || key == null
                            ? "Annals did not write it"
                            : "it has format " + format + ", which needs a later version of Annals");
        }
        TableRow row = value == null ? null : row(value, headers);
        String action = HistoryHeaders.text(headers, HistoryHeaders.ACTION);
        return new HistoryRecord(
                row == null ? versionId(key, headers) : row.versionId(),
                HistoryHeaders.action(action),
                row,
                row == null ? HistoryHeaders.marker(headers) : null,
                HistoryHeaders.ECHO.equals(action),
                !"false".equals(HistoryHeaders.text(headers, HistoryHeaders.ENDS_CHANGE)));
    }

    public String versionId(byte[] key, Headers headers) {
        Frame frame = Frame.of(key, Frame.Part.KEY, headers);
        Object fields = frame != null
                ? avroKeys.read(frame).raw()
                : RawJson.parse(new String(key, UTF_8)) instanceof Map<?, ?> wrapper ? wrapper.get("payload") : null;
        if (fields instanceof Map<?, ?> payload && payload.get("version_id") instanceof String id) {
            return id;
        }
        throw HistorySchema.foreign();
    }

    public TableRow row(byte[] value, Headers headers) {
        Frame frame = Frame.of(value, Frame.Part.VALUE, headers);
        try {
            return frame != null ? row(avroValues.read(frame)) : row(jsonValues.unwrap(value));
        } catch (IOException malformed) {
            throw RawJson.malformed(malformed);
        }
    }

    private static TableRow row(AvroReader.Payload<Shape> payload) {
        Shape shape = payload.schema();
        if (!(payload.raw() instanceof Map<?, ?> fields)) {
            throw HistorySchema.foreign();
        }
        @Nullable Object[] row = new Object[shape.fields.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = shape.decode(i, fields.get(shape.fields.get(i)));
        }
        return new TableRow(shape.table, new Row(shape.table.layout(), row));
    }

    private static TableRow row(ConnectJson.Payload<Shape> payload) throws IOException {
        Shape shape = payload.schema();
        if (shape == null) {
            throw HistorySchema.foreign();
        }
        @Nullable Object[] row = new Object[shape.fields.size()];
        try (JsonParser json = payload.json().open()) {
            for (int i = 0; i < row.length; i++) {
                if (!shape.fields.get(i).equals(json.nextFieldName())) {
                    throw HistorySchema.foreign();
                }
                json.nextToken();
                row[i] = shape.decode(i, RawJson.read(json));
            }
        }
        return new TableRow(shape.table, new Row(shape.table.layout(), row));
    }
}
