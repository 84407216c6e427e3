package io.annals.input.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.avro.AvroReader;
import io.annals.schema.connect.ConnectJson;
import io.annals.schema.connect.ConnectSchema;
import io.annals.schema.connect.FieldOrder;
import io.annals.schema.registry.Frame;
import io.annals.schema.registry.RegistryFailure;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Parses keys and values with a converter, or else as JSON or Avro, as bytes and headers show. For one thread, but for {@link #parsedAhead}. */
public final class RecordReader {
    /** A parsed value. Nothing of it is known to other packages. */
    public static final class Value {
        private final Envelope envelope;
        private final Form form;

        private Value(Envelope envelope, Form form) {
            this.envelope = envelope;
            this.form = form;
        }

        Envelope envelope() {
            return envelope;
        }

        Form form() {
            return form;
        }
    }

    private final Formats formats;
    private final ConnectJson<Form> jsonValues = new ConnectJson<>(Form::of);
    private final ConnectJson<Integer> jsonKeys = new ConnectJson<>((schema, bytes) -> Arrays.hashCode(bytes));
    private final Envelope.Orders orders = new Envelope.Orders(new FieldOrder(), new FieldOrder());
    private final AvroReader<Form> avroValues;
    private final AvroReader<ConnectSchema> avroKeys;

    public RecordReader(Formats formats) {
        this.formats = formats;
        String topic = formats.converters().topic();
        avroValues = new AvroReader<>(formats.registry(), topic + "-value", Form::of);
        avroKeys = new AvroReader<>(formats.registry(), topic + "-key", (schema, bytes) -> schema);
    }

    /** Returns null for a null record. */
    @Nullable
    Value value(ChangeRecord record) throws IOException {
        byte[] bytes = record.value();
        if (bytes == null || record.parsed() != null) {
            return record.parsed();
        }
        byte[] converted = formats.converters().toJson(Frame.Part.VALUE, bytes, record.headers());
        Frame frame = converted != null ? null : Frame.of(bytes, Frame.Part.VALUE, record.headers());
        if (frame != null) {
            AvroReader.Known<Form> schema = avroValues.schema(frame);
            Object raw = schema.read(frame);
            return raw == null ? null : value(Envelope.of(raw), schema.compiled());
        }
        return json(converted != null ? converted : bytes);
    }

    /** Returns a file's record with its value parsed, or as it is if that is no sound JSON. Any thread may call it. */
    public ChangeRecord parsedAhead(ChangeRecord record) {
        byte[] bytes = record.value();
        try {
            return bytes == null || bytes.length == 0 || bytes[0] != '{' ? record : record.with(json(bytes));
        } catch (IOException | BadRecord unreadable) {
            return record;
        }
    }

    private @Nullable Value json(byte[] bytes) throws IOException {
        ConnectJson.Payload<Form> payload = jsonValues.unwrap(bytes);
        Envelope envelope = Envelope.read(payload, orders);
        return envelope == null ? null : value(envelope, requireNonNullElse(payload.schema(), Form.INFERRED));
    }

    private static Value value(Envelope envelope, Form declared) {
        return new Value(envelope, envelope.source.isMongo() && !envelope.isFlattened() ? Form.DOCUMENTS : declared);
    }

    @Nullable
    KafkaKey key(byte @Nullable [] bytes, Headers headers) {
        if (bytes == null || bytes.length == 0) {
            return null;
        }
        byte[] converted = formats.converters().toJson(Frame.Part.KEY, bytes, headers);
        Frame frame = converted != null ? null : Frame.of(bytes, Frame.Part.KEY, headers);
        return frame != null
                ? KafkaKey.of(avroKeys.schema(frame).read(frame), frame.prefixHash())
                : jsonKey(converted != null ? converted : bytes);
    }

    /** Parses a key that is JSON, as the keys in Debezium's headers are whatever the topic's format. */
    @Nullable
    KafkaKey jsonKey(byte @Nullable [] bytes) {
        if (bytes == null || bytes.length == 0) {
            return null;
        }
        try {
            ConnectJson.Payload<Integer> payload = jsonKeys.unwrap(bytes);
            try (JsonParser parser = payload.json().open()) {
                Object raw = RawJson.read(parser);
                RawJson.requireEnd(parser);
                return KafkaKey.of(raw, requireNonNullElse(payload.schema(), 0));
            }
        } catch (IOException malformed) {
            throw new BadRecord(
                    "its key is neither JSON nor Avro. Name the connector's key.converter under converter, or change it to org.apache.kafka.connect.json.JsonConverter");
        }
    }

    /** Returns as many of its database, schema and table as the record names. Empty if it cannot be read. */
    public List<String> table(ChangeRecord record) {
        try {
            Value value = value(record);
            return value == null ? List.of() : value.envelope.source.table();
        } catch (IOException | BadRecord | RegistryFailure unreadable) {
            return List.of();
        }
    }

    /** Returns when the source made a change whose row may be unreadable. Empty if the record does not tell. */
    Optional<Instant> time(ChangeRecord record) {
        try {
            Value value = value(record);
            return Optional.ofNullable(value).map(read -> read.envelope.source.time(read.envelope.millis));
        } catch (IOException | BadRecord | RegistryFailure unreadable) {
            return Optional.empty();
        }
    }

    /** Returns the key for a person to read: as JSON without a schema, or else its bytes as text. */
    public String describeKey(byte[] bytes, Headers headers) {
        try {
            KafkaKey key = key(bytes, headers);
            return key == null ? "" : key.text();
        } catch (BadRecord | RegistryFailure unreadable) {
            return new String(bytes, UTF_8);
        }
    }
}
