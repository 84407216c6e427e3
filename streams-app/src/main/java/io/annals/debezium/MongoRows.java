package io.annals.debezium;

import io.annals.schema.Kind;
import io.annals.schema.RawJson;
import io.annals.schema.connect.Decoding;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A MongoDB document as a row of two columns. */
final class MongoRows {
    static final String ID = "_id";
    static final Shape SHAPE = new Shape(
            List.of(ID, "document"), List.of(Decoding.castTo(Kind.TEXT), Decoding.castTo(Kind.JSONB)), List.of());
    private static final Set<String> WRAPPERS =
            Set.of("$oid", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal");

    private MongoRows() {}

    /** Takes the id from the key where there is one, so that a delete, which has only that, finds the row. */
    static RawRow row(@Nullable KafkaKey key, @Nullable String document) {
        Object id = null;
        if (key != null && key.fields().values().get(0) instanceof String json) {
            id = RawJson.parse(json);
        } else if (document != null && RawJson.parse(document) instanceof Map<?, ?> fields) {
            id = fields.get(ID);
        }
        if (id instanceof Map<?, ?> wrapper && wrapper.size() == 1 && WRAPPERS.containsAll(wrapper.keySet())) {
            id = wrapper.values().iterator().next();
        }
        return new RawRow(SHAPE.names(), Arrays.asList(id, document));
    }
}
