package io.annals.embedded;

import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

/** Writes the bytes that JsonConverter writes with schemas, but prints each schema only once: it is most of a record. For one thread. */
final class SchemaOnceConverter {
    private static final int REMEMBERED_SCHEMAS = 4096;

    private final JsonConverter whole;
    private final JsonConverter payloads;

    /** What comes before the payload. Debezium uses one instance of a schema until its table changes. */
    private final IdentityHashMap<Schema, byte[]> starts = new IdentityHashMap<>();

    SchemaOnceConverter(boolean forKeys) {
        whole = converter(true, forKeys);
        payloads = converter(false, forKeys);
    }

    private static JsonConverter converter(boolean withSchemas, boolean forKeys) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", withSchemas, "replace.null.with.default", false), forKeys);
        return converter;
    }

    byte[] bytes(String topic, @Nullable Schema schema, @Nullable Object value) {
        if (schema == null || value == null) {
            return whole.fromConnectData(topic, schema, value);
        }
        if (starts.size() > REMEMBERED_SCHEMAS) {
            starts.clear();
        }
        byte[] payload = payloads.fromConnectData(topic, schema, value);
        byte[] start = starts.computeIfAbsent(schema, first -> {
            byte[] all = whole.fromConnectData(topic, schema, value);
            return Arrays.copyOf(all, all.length - payload.length - 1);
        });
        byte[] bytes = Arrays.copyOf(start, start.length + payload.length + 1);
        System.arraycopy(payload, 0, bytes, start.length, payload.length);
        bytes[bytes.length - 1] = '}';
        return bytes;
    }
}
