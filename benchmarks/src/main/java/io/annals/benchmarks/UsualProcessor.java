package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.schema.Times;
import io.debezium.time.ZonedTimestamp;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * SCD Type 2 as it is usually written: JsonConverter reads each event and writes each version, and the store holds the
 * open version's record. It has fewer columns than Annals, and no guard against resent changes or changed schemas.
 */
final class UsualProcessor implements Baseline.Step {
    private static final Schema KEY = SchemaBuilder.struct()
            .field("id", Schema.INT64_SCHEMA)
            .field("valid_from", ZonedTimestamp.schema())
            .build();

    private final JsonConverter json = new JsonConverter();
    private final IdentityHashMap<Schema, Schema> versionSchemas = new IdentityHashMap<>();

    UsualProcessor() {
        json.configure(Map.of(), false);
    }

    @Override
    public void apply(
            byte[] kafkaKey,
            byte @Nullable [] value,
            KeyValueStore<byte[], byte[]> store,
            BiConsumer<byte[], byte @Nullable []> out) {
        if (value == null) {
            return;
        }
        Struct event = read(value);
        String time = Times.iso(Times.ofMicros(event.getStruct("source").getInt64("ts_us")));
        Struct after = event.getStruct("after");
        byte[] key = requireNonNull(after == null ? event.getStruct("before") : after)
                .get("id")
                .toString()
                .getBytes(UTF_8);
        byte[] stored = store.get(key);
        Struct open = stored == null ? null : read(stored);
        Struct row = after == null ? open : after;
        if (row == null || (after != null && open != null && isUnchanged(open, after))) {
            return;
        }
        if (open != null) {
            send(out, open.put("valid_to", time).put("is_current", false));
        }
        Schema source = event.schema().field("after").schema();
        Struct version = new Struct(versionSchemas.computeIfAbsent(source, UsualProcessor::versionSchema));
        source.fields().forEach(field -> version.put(field.name(), row.get(field.name())));
        store.put(
                key,
                send(
                        out,
                        version.put("valid_from", time)
                                .put("is_current", after != null)
                                .put("is_deleted", after == null)));
    }

    private static boolean isUnchanged(Struct open, Struct row) {
        return !open.getBoolean("is_deleted")
                && row.schema().fields().stream()
                        .allMatch(field -> Objects.equals(open.get(field.name()), row.get(field)));
    }

    private static Schema versionSchema(Schema row) {
        SchemaBuilder version = SchemaBuilder.struct();
        row.fields().forEach(field -> version.field(field.name(), field.schema()));
        return version.field("valid_from", ZonedTimestamp.schema())
                .field("valid_to", ZonedTimestamp.builder().optional().build())
                .field("is_current", Schema.BOOLEAN_SCHEMA)
                .field("is_deleted", Schema.BOOLEAN_SCHEMA)
                .build();
    }

    private Struct read(byte[] bytes) {
        return (Struct) json.toConnectData("", bytes).value();
    }

    private byte[] send(BiConsumer<byte[], byte @Nullable []> out, Struct version) {
        Struct key = new Struct(KEY).put("id", version.get("id")).put("valid_from", version.get("valid_from"));
        byte[] value = json.fromConnectData("", version.schema(), version);
        out.accept(json.fromConnectData("", KEY, key), value);
        return value;
    }
}
