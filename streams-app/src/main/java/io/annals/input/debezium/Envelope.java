package io.annals.input.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.connect.ConnectJson;
import io.annals.schema.connect.FieldOrder;
import io.annals.schema.connect.JsonSlice;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A record's value, read in one pass: Debezium's envelope, or a row flattened by ExtractNewRecordState. */
final class Envelope {
    static final String NEEDED_FIELDS = "op,source.ts_us,source.lsn (or the position fields of your connector)";
    static final String ADDED_FIELD_PREFIX = "__";

    private static final Set<String> HEARTBEAT_FIELDS = Set.of("ts_us", "ts_ns");
    private static final Set<String> TRANSACTION_FIELDS = Set.of("status", "id", "event_count");

    /** What one reader of JSON has seen of the fields of rows, and of those of {@code source}. */
    record Orders(FieldOrder row, FieldOrder source) {}

    private record Unread(JsonSlice json, FieldOrder order) {}

    final SourceBlock source = new SourceBlock();

    @Nullable
    Object op;

    /** The envelope's own ts_ms: when Debezium processed the change. */
    @Nullable
    Object millis;

    @Nullable
    RawRow after;
    /** The after field of a MongoDB event, which is the document as a JSON string. */
    @Nullable
    String document;

    private @Nullable Unread jsonBefore;
    private @Nullable Map<?, ?> avroBefore;
    private boolean flattened;
    /** The names of the fields that no change event has. They tell what else the record is. */
    private final Set<Object> otherFields = new HashSet<>();

    /** Reads a JSON value. Returns null if its payload is null. */
    static @Nullable Envelope read(ConnectJson.Payload<?> payload, Orders orders) throws IOException {
        Envelope envelope = new Envelope();
        try (JsonParser json = payload.json().open()) {
            if (json.currentToken() == JsonToken.VALUE_NULL) {
                return null;
            }
            if (json.currentToken() != JsonToken.START_OBJECT) {
                throw new BadRecord("its value is not a JSON object");
            }
            envelope.readFields(json, payload.json(), orders);
        }
        if (envelope.flattened) {
            try (JsonParser json = payload.json().open()) {
                return flattened(RawRow.read(json, orders.row));
            }
        }
        return envelope;
    }

    /** Reads an Avro value, which arrives already parsed into maps. */
    static Envelope of(Object raw) {
        if (!(raw instanceof Map<?, ?> fields)) {
            throw new BadRecord("its value is not a record with fields");
        }
        if (fields.containsKey("__op")) {
            return flattened(RawRow.of(fields));
        }
        Envelope envelope = new Envelope();
        envelope.op = fields.get("op");
        if (envelope.op == null) {
            envelope.otherFields.addAll(fields.keySet());
            envelope.otherFields.removeAll(Set.of("ts_ms", "source"));
        }
        envelope.millis = fields.get("ts_ms");
        envelope.after = fields.get("after") instanceof Map<?, ?> row ? RawRow.of(row) : null;
        envelope.document = fields.get("after") instanceof String json ? json : null;
        envelope.avroBefore = fields.get("before") instanceof Map<?, ?> row ? row : null;
        if (fields.get("source") instanceof Map<?, ?> source) {
            envelope.source.read(source);
        }
        return envelope;
    }

    private void readFields(JsonParser json, JsonSlice bytes, Orders orders) throws IOException {
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            JsonToken token = json.nextToken();
            boolean struct = token == JsonToken.START_OBJECT;
            if (struct && name.equals("after")) {
                after = RawRow.read(json, orders.row);
            } else if (struct && name.equals("before")) {
                jsonBefore = new Unread(bytes.skip(json), orders.row);
            } else if (struct && name.equals("source")) {
                source.read(json, orders.source);
            } else if (name.equals("op")) {
                op = RawJson.read(json);
            } else if (name.equals("ts_ms")) {
                millis = RawJson.read(json);
            } else if (token == JsonToken.VALUE_NUMBER_INT && name.equals(Refused.OVERSIZED)) {
                throw Refused.refusal(json.getLongValue());
            } else if (token == JsonToken.VALUE_STRING && name.equals(Refused.REASON)) {
                throw new BadRecord(json.getText());
            } else if (token == JsonToken.VALUE_STRING && name.equals("after")) {
                document = json.getText();
            } else {
                flattened |= name.equals("__op");
                if (op == null) {
                    otherFields.add(name);
                }
                json.skipChildren();
            }
        }
        RawJson.requireEnd(json);
    }

    private static Envelope flattened(RawRow row) {
        Envelope envelope = new Envelope();
        envelope.flattened = true;
        for (int i = 0; i < row.names().size(); i++) {
            String name = row.names().get(i);
            Object value = row.values().get(i);
            if (name.equals("__op")) {
                envelope.op = value;
            } else if (name.equals("__ts_ms")) {
                envelope.millis = value;
            } else if (name.startsWith(ADDED_FIELD_PREFIX)) {
                envelope.source.put(name.substring(name.startsWith("__source_") ? "__source_".length() : 2), value);
            }
        }
        envelope.after = row.filter(name -> !name.startsWith(ADDED_FIELD_PREFIX));
        return envelope;
    }

    /** Whether this is no change, but Debezium's heartbeat, transaction boundary or notice of a schema change. */
    boolean isBookkeeping() {
        if (op != null || after != null || document != null || hasBefore()) {
            return false;
        }
        return (millis != null && HEARTBEAT_FIELDS.containsAll(otherFields))
                || otherFields.containsAll(TRANSACTION_FIELDS)
                || (otherFields.contains("databaseName")
                        && (otherFields.contains("ddl") || otherFields.contains("tableChanges")));
    }

    boolean isCloudEvent() {
        return otherFields.contains("specversion");
    }

    boolean hasBefore() {
        return jsonBefore != null || avroBefore != null;
    }

    boolean isFlattened() {
        return flattened;
    }

    /** Returns the row before the change, if the record has it. JSON is parsed only now: most histories never ask. */
    @Nullable
    RawRow before() throws IOException {
        if (flattened) {
            return "d".equals(op) ? after : null;
        }
        if (jsonBefore == null) {
            return avroBefore == null ? null : RawRow.of(avroBefore);
        }
        try (JsonParser json = jsonBefore.json.open()) {
            return RawRow.read(json, jsonBefore.order);
        }
    }

    /** Whether this is flattened, and either names MongoDB or has nothing that points to another connector. */
    boolean mayBeFlattenedDocument() {
        return flattened && (source.isMongo() || (source.connector().isEmpty() && source.position() == null));
    }
}
