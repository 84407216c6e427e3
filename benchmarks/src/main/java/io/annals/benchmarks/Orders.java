package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.annals.schema.Times;
import java.time.Instant;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Changes to a table of ten columns, as Debezium's PostgreSQL connector writes them in JSON with schemas. */
final class Orders {
    /** When it was committed, and its updated_at, in seconds from the start. */
    record Change(long id, double time, double validTime) {}

    private static final Instant START = Instant.parse("2020-01-01T00:00:00Z");
    private static final String KEY_SCHEMA = "{'type':'struct','fields':[" + field("int64", "id")
            + "],'optional':false,'name':'shop.public.orders.Key'}";
    private static final String ROW = String.join(
            ",",
            field("int64", "id"),
            field("int64", "customer_id"),
            field("string", "status"),
            field("int32", "quantity"),
            field("double", "amount"),
            field("string", "currency"),
            field("boolean", "paid"),
            field("string", "note"),
            instant("created_at"),
            instant("updated_at"));
    private static final String SOURCE = Stream.concat(
                    Stream.of("version", "connector", "name", "snapshot", "db", "sequence", "schema", "table")
                            .map(name -> field("string", name)),
                    Stream.of("ts_ms", "ts_us", "ts_ns", "txId", "lsn", "xmin").map(name -> field("int64", name)))
            .collect(joining(","));
    private static final String VALUE_SCHEMA = "{'type':'struct','fields':["
            + String.join(
                    ",",
                    struct(ROW, "before"),
                    struct(ROW, "after"),
                    struct(SOURCE, "source"),
                    field("string", "op"),
                    field("int64", "ts_ms"))
            + "],'optional':false,'name':'shop.public.orders.Envelope','version':2}";

    private long lsn;

    private static String field(String type, String name) {
        return "{'type':'" + type + "','optional':true,'field':'" + name + "'}";
    }

    private static String instant(String name) {
        return "{'type':'string','optional':true,'name':'io.debezium.time.ZonedTimestamp','version':1,'field':'" + name
                + "'}";
    }

    private static String struct(String fields, String name) {
        return "{'type':'struct','fields':[" + fields + "],'optional':true,'field':'" + name + "'}";
    }

    /** No two records have the same values, so each makes a version. */
    ProducerRecord<byte[], byte[]> record(String topic, Change change) {
        lsn++;
        long micros = Times.micros(at(change.time));
        String after = "{'id':" + change.id + ",'customer_id':" + change.id % 9973 + ",'status':'"
                + (lsn % 3 == 0 ? "shipped" : "open") + "','quantity':" + lsn % 17 + ",'amount':" + lsn / 100.0
                + ",'currency':'EUR','paid':" + (lsn % 2 == 0) + ",'note':'Leave it at the back door, parcel " + lsn
                + "','created_at':'" + START + "','updated_at':'" + at(change.validTime) + "'}";
        String source =
                "{'version':'3.7.1.Final','connector':'postgresql','name':'shop','snapshot':'false','db':'shop','sequence':null,'schema':'public','table':'orders','ts_ms':"
                        + micros / 1000 + ",'ts_us':" + micros + ",'ts_ns':" + micros * 1000 + ",'txId':" + lsn
                        + ",'lsn':" + lsn + ",'xmin':null}";
        return new ProducerRecord<>(
                topic,
                json(KEY_SCHEMA, "{'id':" + change.id + "}"),
                json(
                        VALUE_SCHEMA,
                        "{'before':null,'after':" + after + ",'source':" + source + ",'op':'u','ts_ms':" + micros / 1000
                                + "}"));
    }

    static double seconds(Instant time) {
        return (Times.micros(time) - Times.micros(START)) / 1e6;
    }

    private static Instant at(double seconds) {
        return Times.ofMicros(Times.micros(START) + Math.round(seconds * 1e6));
    }

    private static byte[] json(String schema, String payload) {
        return ("{'schema':" + schema + ",'payload':" + payload + "}")
                .replace('\'', '"')
                .getBytes(UTF_8);
    }
}
