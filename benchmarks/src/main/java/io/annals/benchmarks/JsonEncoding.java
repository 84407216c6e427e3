package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import io.annals.schema.RawJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

/** JsonConverter's bytes, with schemas. */
final class JsonEncoding implements Encoding {
    private final Schema schema;
    private final byte[] start;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    JsonEncoding(Schema schema) {
        this.schema = schema;
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of(), false);
            start = ("{\"schema\":" + converter.asJsonSchema(schema) + ",\"payload\":").getBytes(UTF_8);
        }
    }

    @Override
    public byte[] bytes(List<@Nullable Object> struct) throws IOException {
        out.reset();
        out.write(start);
        try (JsonGenerator json = RawJson.FACTORY.createGenerator(out)) {
            write(json, schema, struct);
        }
        out.write('}');
        return out.toByteArray();
    }

    private static void write(JsonGenerator json, Schema schema, @Nullable Object value) throws IOException {
        if (value instanceof List<?> struct) {
            json.writeStartObject();
            for (Field field : schema.fields()) {
                json.writeFieldName(field.name());
                write(json, field.schema(), struct.get(field.index()));
            }
            json.writeEndObject();
        } else {
            RawJson.write(
                    json,
                    value instanceof BigDecimal decimal
                            ? decimal.unscaledValue().toByteArray()
                            : value);
        }
    }
}
