package io.annals.testing;

import static java.util.stream.Collectors.joining;

import io.annals.schema.RawJson;
import java.util.Arrays;

/** Debezium's records as text. JSON is written with single quotes, times are seconds, and the position follows the time. */
public final class Events {
    private Events() {}

    public static String json(String singleQuoted) {
        return singleQuoted.replace('\'', '"');
    }

    public static String event(String op, long second, long lsn, String before, String after) {
        return json(
                "{'before':%s,'after':%s,'source':{'connector':'postgresql','ts_us':%d,'lsn':%d,'txId':%d},'op':'%s'}"
                        .formatted(before, after, second * 1_000_000, lsn, second, op));
    }

    public static String insert(long second, String row) {
        return event("c", second, second, null, row);
    }

    public static String update(long second, String row) {
        return event("u", second, second, null, row);
    }

    public static String read(long second, String row) {
        return event("r", second, second, null, row);
    }

    public static String delete(long second, String key) {
        return event("d", second, second, key, null);
    }

    public static String truncate(long second) {
        return event("t", second, second, null, null);
    }

    /** A record of a file, with its Kafka key and any further fields. */
    public static String keyed(String key, String value, String... fields) {
        return json("{'key':" + key
                        + Arrays.stream(fields).map(field -> "," + field).collect(joining()) + ",'value':") + value
                + "}";
    }

    /** Wraps a value in a schema whose row has these fields. */
    public static String withSchema(String fields, String value) {
        return json("{'schema':{'type':'struct','fields':[{'type':'struct','field':'after','fields':[" + fields
                        + "]}]},'payload':")
                + value + "}";
    }

    /** The Kafka key of the MongoDB document with this id, which is extended JSON. */
    public static String documentKey(String id) {
        return "{\"id\":" + RawJson.text(json(id)) + "}";
    }

    /** A change to that document, whose field n is the second. */
    public static String document(String op, long second, String id) {
        String after = op.equals("d") ? null : RawJson.text(json("{'_id':" + id + ",'n':" + second + "}"));
        return json("{'op':'%s','source':{'connector':'mongodb','ts_ms':%d000},'after':".formatted(op, second)) + after
                + "}";
    }

    /** The event, with a source that names its table as database.schema.table. */
    public static String inTable(String table, String event) {
        return event.replace(
                json("'source':{"),
                json("'source':{'db':'%s','schema':'%s','table':'%s',".formatted((Object[]) table.split("\\."))));
    }
}
