package io.annals.schema.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads what {@link HistoryEncoder} writes. For one thread. */
public final class HistoryDecoder {
    private record Shape(TableLayout table, List<String> fields, List<Decoding> decodings) {}

    private final ConnectJson<Shape> values = new ConnectJson<>((schema, bytes) -> compile(schema));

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

    public static String versionId(byte[] key) {
        if (RawJson.parse(new String(key, UTF_8)) instanceof Map<?, ?> wrapper
                && wrapper.get("payload") instanceof Map<?, ?> payload
                && payload.get("version_id") instanceof String id) {
            return id;
        }
        throw HistorySchema.foreign();
    }

    public TableRow row(byte[] value) {
        try {
            ConnectJson.Payload<Shape> payload = values.unwrap(value);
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
                    Object raw = RawJson.read(json);
                    row[i] = raw == null
                            ? null
                            : shape.decodings.get(i).convert().apply(raw);
                }
            }
            return new TableRow(shape.table, new Row(shape.table.layout(), row));
        } catch (IOException malformed) {
            throw RawJson.malformed(malformed);
        }
    }
}
