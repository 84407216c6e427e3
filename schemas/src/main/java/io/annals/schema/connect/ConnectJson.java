package io.annals.schema.connect;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.annals.schema.RawJson;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Unwraps JSON that may have the form {@code {"schema": ..., "payload": ...}}. For many threads.
 *
 * <p>The schema is most of such a record and seldom changes. So each is compiled once, and a record that starts with
 * bytes seen before is parsed only from its payload on.
 *
 * @param <S> what a schema is compiled to
 */
public final class ConnectJson<S> {
    private static final int REMEMBERED_SCHEMAS = 64;

    /** A record's content, with its schema if it has one. */
    public record Payload<S>(@Nullable S schema, JsonSlice json) {}

    /** A compiled schema. The prefix is its record's bytes before the payload, or empty if the payload came first. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Known<S>(S schema, byte[] json, byte[] prefix) {}

    private final BiFunction<ConnectSchema, byte[], S> compile;
    private final List<Known<S>> known = new CopyOnWriteArrayList<>();

    /** The function compiles each new schema, which it gets both parsed and as bytes. */
    public ConnectJson(BiFunction<ConnectSchema, byte[], S> compile) {
        this.compile = compile;
    }

    public Payload<S> unwrap(byte[] bytes) throws IOException {
        int last = bytes.length - 1;
        for (Known<S> candidate : known) {
            int length = candidate.prefix.length;
            if (length > 0
                    && length < last
                    && bytes[last] == '}'
                    && Arrays.equals(bytes, 0, length, candidate.prefix, 0, length)) {
                return new Payload<>(candidate.schema, new JsonSlice(bytes, length, last));
            }
        }
        return scan(new JsonSlice(bytes, 0, bytes.length));
    }

    private Payload<S> scan(JsonSlice whole) throws IOException {
        Payload<S> bare = new Payload<>(null, whole);
        JsonSlice schema = null;
        JsonSlice payload = null;
        boolean schemaFirst = false;
        try (JsonParser json = whole.open()) {
            if (json.currentToken() != JsonToken.START_OBJECT) {
                return bare;
            }
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                JsonToken token = json.nextToken();
                boolean structOrNull = token == JsonToken.START_OBJECT || token == JsonToken.VALUE_NULL;
                if (name.equals("schema") && structOrNull) {
                    schema = whole.skip(json);
                    schemaFirst = payload == null;
                } else if (name.equals("payload") && (structOrNull || schema != null)) {
                    payload = whole.skip(json);
                } else {
                    return bare;
                }
            }
            RawJson.requireEnd(json);
        }
        if (payload == null) {
            return bare;
        }
        return new Payload<>(
                schema != null && schema.startsWith('{') ? compiled(schema, schemaFirst ? payload : null) : null,
                payload);
    }

    private synchronized S compiled(JsonSlice schema, @Nullable JsonSlice followedBy) throws IOException {
        for (Known<S> candidate : known) {
            if (schema.holds(candidate.json)) {
                return candidate.schema;
            }
        }
        byte[] json = schema.copy();
        known.add(
                0,
                new Known<>(
                        compile.apply(ConnectSchema.of(schema.read()), json),
                        json,
                        followedBy == null ? new byte[0] : followedBy.preceding()));
        if (known.size() > REMEMBERED_SCHEMAS) {
            known.remove(REMEMBERED_SCHEMAS);
        }
        return known.get(0).schema;
    }
}
