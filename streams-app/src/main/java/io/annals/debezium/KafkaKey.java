package io.annals.debezium;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.connect.ConnectJson;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A record's key.
 *
 * @param fields one field with an empty name when the key is a plain value
 * @param form a hash of all but its values; when that changes, so does the partition that a key goes to
 */
record KafkaKey(RawRow fields, int form) {
    static final String PLAIN = "";

    /** Reads keys and the headers that hold keys. For one thread. */
    static final class Reader {
        private final ConnectJson<Integer> json = new ConnectJson<>((schema, bytes) -> Arrays.hashCode(bytes));

        @Nullable
        KafkaKey read(byte @Nullable [] bytes) {
            if (bytes == null || bytes.length == 0) {
                return null;
            }
            try {
                ConnectJson.Payload<Integer> payload = json.unwrap(bytes);
                try (JsonParser parser = payload.json().open()) {
                    if (parser.currentToken() == JsonToken.VALUE_NULL) {
                        return null;
                    }
                    RawRow fields = parser.currentToken() == JsonToken.START_OBJECT
                            ? RawRow.read(parser)
                            : RawRow.of(PLAIN, RawJson.read(parser));
                    RawJson.requireEnd(parser);
                    return fields.names().isEmpty()
                            ? null
                            : new KafkaKey(
                                    fields, 31 * fields.names().hashCode() + requireNonNullElse(payload.schema(), 0));
                }
            } catch (IOException malformed) {
                throw new BadRecord(
                        "its key is not JSON. Set the connector's key.converter to org.apache.kafka.connect.json.JsonConverter");
            }
        }
    }

    boolean isPlain() {
        return fields.names().get(0).equals(PLAIN);
    }
}
