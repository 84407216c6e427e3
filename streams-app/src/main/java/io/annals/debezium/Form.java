package io.annals.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.schema.RawJson;
import io.annals.schema.connect.ConnectSchema;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a row arrived.
 *
 * @param shape null when it had no schema
 * @param bytes the form as it is stored: the schema in Connect's JSON, whatever the record's format
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Form(@Nullable Shape shape, byte[] bytes) {
    static final Form INFERRED = new Form(null, new byte[0]);
    static final Form DOCUMENTS = new Form(MongoRows.SHAPE, "mongodb".getBytes(UTF_8));

    static Form of(ConnectSchema schema, byte[] json) {
        return new Form(Shape.of(schema), json);
    }

    static Form stored(byte[] bytes) {
        if (bytes.length == 0) {
            return INFERRED;
        }
        return Arrays.equals(bytes, DOCUMENTS.bytes)
                ? DOCUMENTS
                : of(ConnectSchema.of(RawJson.parse(new String(bytes, UTF_8))), bytes);
    }

    boolean isDocuments() {
        return Arrays.equals(bytes, DOCUMENTS.bytes);
    }
}
