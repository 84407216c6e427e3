package io.annals.source.capture;

import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.annals.base.Problem;
import io.annals.deployment.source.TableReport;
import io.annals.schema.RawJson;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TrackedTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Where capture reads. It is kept in Kafka with the changes, so that both are lost or restored together. The same topic has an entry for each
 * {@link TrackedTable}. The names of the components are those of the stored JSON.
 *
 * @param source the replication slot that is read, or for MySQL and MariaDB the server id that reads
 * @param generation tells this capture's Debezium offsets from those of an earlier one
 * @param begun whether a record has come, after which the source must keep its log from there on
 * @param snapshotted the tables whose whole snapshot an earlier Annals has put in Kafka, until they have entries of their own
 * @param gap why changes were lost before this generation; empty for the first
 * @param server for MySQL and MariaDB, the server_id of the server whose binary log the positions are in; empty if that is not known
 */
record Ledger(String source, String generation, boolean begun, Set<String> snapshotted, String gap, String server) {
    private static final long FORMAT = 1;
    private static final long TABLE_FORMAT = 2;
    private static final ObjectMapper JSON = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .disable(FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
            .visibility(PropertyAccessor.SETTER, JsonAutoDetect.Visibility.NONE)
            .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .build();

    static final String KEY = "ledger";

    static Ledger fresh(String source, String gap) {
        return new Ledger(source, UUID.randomUUID().toString(), false, Set.of(), gap, "");
    }

    Ledger begin() {
        return new Ledger(source, generation, true, snapshotted, gap, server);
    }

    Ledger on(String otherServer) {
        return new Ledger(source, generation, begun, snapshotted, gap, otherServer);
    }

    boolean hasSnapshot(SourceTable table) {
        return snapshotted.contains(table.toString());
    }

    Ledger withSnapshots(Collection<SourceTable> tables) {
        return new Ledger(
                source,
                generation,
                begun,
                tables.stream().map(SourceTable::toString).collect(toSet()),
                gap,
                server);
    }

    byte[] encode() {
        return encode(this, FORMAT);
    }

    static byte[] encode(TrackedTable table) {
        return encode(table, TABLE_FORMAT);
    }

    static TableReport report(TrackedTable table, CaptureSettings settings) {
        return table.report(settings.hasTransforms(), new String(encode(table), UTF_8));
    }

    private static byte[] encode(Object value, long format) {
        ObjectNode fields = JSON.valueToTree(value);
        return fields.put("format", format).toString().getBytes(UTF_8);
    }

    static Ledger decode(byte[] stored) {
        Map<Object, Object> fields = fields(stored, FORMAT);
        fields.putIfAbsent("gap", "");
        fields.putIfAbsent("server", "");
        if (Stream.of("source", "generation", "begun").anyMatch(name -> fields.get(name) == null)
                || !(fields.get("snapshotted") instanceof List)) {
            throw tooNew();
        }
        return JSON.convertValue(fields, Ledger.class);
    }

    static TrackedTable decodeTable(byte[] stored) {
        return JSON.convertValue(fields(stored, TABLE_FORMAT), TrackedTable.class);
    }

    private static Map<Object, Object> fields(byte[] stored, long format) {
        if (RawJson.parse(new String(stored, UTF_8)) instanceof Map<?, ?> fields
                && Objects.equals(fields.get("format"), format)) {
            return new HashMap<>(fields);
        }
        throw tooNew();
    }

    private static Problem tooNew() {
        return Problem.stop("its ledger has a format that needs a later version of Annals");
    }
}
