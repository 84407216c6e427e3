package io.annals.input.debezium;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.connect.FieldOrder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** A row's fields as {@link RawJson} reads them, in the record's order. */
record RawRow(List<String> names, List<@Nullable Object> values) {
    static final int MAX_COLUMNS = 1000;

    /** Reads the object at the parser's current token. */
    static RawRow read(JsonParser json, FieldOrder order) throws IOException {
        List<@Nullable Object> values = new ArrayList<>(16);
        return new RawRow(
                order.read(json, name -> {
                    values.add(RawJson.read(json));
                    checkWidth(values.size());
                }),
                values);
    }

    static void checkWidth(int columns) {
        if (columns > MAX_COLUMNS) {
            throw new BadRecord("it has more than the limit of " + MAX_COLUMNS
                    + " columns. Leave some out with the connector's column.exclude.list");
        }
    }

    static RawRow of(String name, @Nullable Object value) {
        return new RawRow(List.of(name), Collections.singletonList(value));
    }

    static RawRow of(Map<?, ?> fields) {
        checkWidth(fields.size());
        RawRow row = new RawRow(new ArrayList<>(fields.size()), new ArrayList<>(fields.size()));
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            row.names.add(field.getKey().toString());
            row.values.add(field.getValue());
        }
        return row;
    }

    /** Returns the field's value, or null if there is no such field. */
    @Nullable
    Object value(String name) {
        int index = names.indexOf(name);
        return index < 0 ? null : values.get(index);
    }

    /** Returns a copy in which the field has this value. A new field goes last. */
    RawRow with(String name, @Nullable Object value) {
        RawRow row = new RawRow(new ArrayList<>(names), new ArrayList<>(values));
        if (names.contains(name)) {
            row.values.set(names.indexOf(name), value);
        } else {
            row.names.add(name);
            row.values.add(value);
        }
        return row;
    }

    RawRow filter(Predicate<String> keep) {
        RawRow kept = new RawRow(new ArrayList<>(), new ArrayList<>());
        for (int i = 0; i < names.size(); i++) {
            if (keep.test(names.get(i))) {
                kept.names.add(names.get(i));
                kept.values.add(values.get(i));
            }
        }
        return kept;
    }

    long hash() {
        return hash(RawJson.text(values));
    }

    /** The state stores these hashes, so the function must never change. */
    static long hash(String text) {
        return ByteBuffer.wrap(DigestUtils.sha256(text)).getLong();
    }
}
