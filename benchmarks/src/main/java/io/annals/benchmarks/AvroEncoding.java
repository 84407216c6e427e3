package io.annals.benchmarks;

import io.annals.schema.RawJson;
import io.annals.schema.registry.Frame;
import io.annals.schema.registry.Registry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** An Avro converter's bytes, in Confluent's wire format. */
final class AvroEncoding implements Encoding {
    private final Schema schema;
    private final byte[] prefix;
    private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
    private final BinaryEncoder out = EncoderFactory.get().binaryEncoder(buffer, null);

    AvroEncoding(Schema schema, Registry registry, String subject) {
        this.schema = schema;
        prefix = Frame.prefix(registry.register(
                subject, new org.apache.avro.Schema.Parser().parse(RawJson.text(describe(schema, new HashSet<>())))));
    }

    private static Object describe(Schema schema, Set<String> defined) {
        Object type = schema.type() == Schema.Type.STRUCT && !defined.add(schema.name())
                ? schema.name()
                : definition(schema, defined);
        return schema.isOptional() ? List.of("null", type) : type;
    }

    private static Map<String, Object> definition(Schema schema, Set<String> defined) {
        Map<String, Object> type = new LinkedHashMap<>();
        type.put(
                "type",
                switch (schema.type()) {
                    case STRUCT -> "record";
                    case INT32 -> "int";
                    case INT64 -> "long";
                    default -> schema.type().getName();
                });
        if (schema.type() == Schema.Type.STRUCT) {
            type.put("name", schema.name());
            type.put(
                    "fields",
                    schema.fields().stream()
                            .map(field -> Map.of("name", field.name(), "type", describe(field.schema(), defined)))
                            .toList());
        }
        Optional.ofNullable(schema.name()).ifPresent(name -> type.put("connect.name", name));
        Optional.ofNullable(schema.parameters()).ifPresent(parameters -> type.put("connect.parameters", parameters));
        return type;
    }

    @Override
    public byte[] bytes(List<@Nullable Object> struct) throws IOException {
        buffer.reset();
        buffer.write(prefix);
        write(schema, struct);
        out.flush();
        return buffer.toByteArray();
    }

    private void write(Schema type, @Nullable Object value) throws IOException {
        if (type.isOptional()) {
            out.writeIndex(value == null ? 0 : 1);
        }
        if (value instanceof List<?> struct) {
            for (Field field : type.fields()) {
                write(field.schema(), struct.get(field.index()));
            }
        } else if (value instanceof BigDecimal decimal) {
            out.writeBytes(decimal.unscaledValue().toByteArray());
        } else if (value instanceof Long whole) {
            out.writeLong(whole);
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof String text) {
            out.writeString(text);
        }
    }
}
