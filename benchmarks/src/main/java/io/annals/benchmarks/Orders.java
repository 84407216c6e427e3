package io.annals.benchmarks;

import static java.util.stream.Collectors.joining;

import io.annals.schema.Operation;
import io.annals.schema.Times;
import io.debezium.time.ZonedTimestamp;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** A table of ten columns or more, and its changes as Debezium's PostgreSQL connector describes them. */
final class Orders {
    static final int COLUMNS = 10;
    static final Instant START = Instant.parse("2020-01-01T00:00:00Z");
    static final Schema KEY = SchemaBuilder.struct()
            .name("shop.public.orders.Key")
            .field("id", Schema.INT64_SCHEMA)
            .build();

    private static final String SERVER = "shop";
    private static final List<String> STATUSES = List.of("open", "packed", "shipped");
    private static final Schema MONEY = Decimal.builder(2)
            .parameter("connect.decimal.precision", "12")
            .optional()
            .build();
    private static final Schema INSTANT = ZonedTimestamp.builder().optional().build();
    private static final Schema SOURCE = SchemaBuilder.struct()
            .name("io.debezium.connector.postgresql.Source")
            .version(1)
            .field("version", Schema.STRING_SCHEMA)
            .field("connector", Schema.STRING_SCHEMA)
            .field("name", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.INT64_SCHEMA)
            .field(
                    "snapshot",
                    SchemaBuilder.string()
                            .optional()
                            .name("io.debezium.data.Enum")
                            .version(1)
                            .parameter(
                                    "allowed",
                                    "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
                            .defaultValue("false")
                            .build())
            .field("db", Schema.STRING_SCHEMA)
            .field("sequence", Schema.OPTIONAL_STRING_SCHEMA)
            .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
            .field("schema", Schema.STRING_SCHEMA)
            .field("table", Schema.STRING_SCHEMA)
            .field("txId", Schema.OPTIONAL_INT64_SCHEMA)
            .field("lsn", Schema.OPTIONAL_INT64_SCHEMA)
            .field("xmin", Schema.OPTIONAL_INT64_SCHEMA)
            .field("origin", Schema.OPTIONAL_STRING_SCHEMA)
            .field("origin_lsn", Schema.OPTIONAL_INT64_SCHEMA)
            .build();
    private static final Schema TRANSACTION = SchemaBuilder.struct()
            .name("event.block")
            .version(1)
            .optional()
            .field("id", Schema.STRING_SCHEMA)
            .field("total_order", Schema.INT64_SCHEMA)
            .field("data_collection_order", Schema.INT64_SCHEMA)
            .build();

    /** @param value from a change, in the form that the column's schema has in Connect */
    record Column(String name, String sql, Schema schema, Function<Change, Object> value) {}

    private final List<Column> columns = new ArrayList<>(List.of(
            new Column("id", "bigint", Schema.INT64_SCHEMA, Change::id),
            new Column(
                    "customer_id",
                    "bigint",
                    Schema.OPTIONAL_INT64_SCHEMA,
                    change -> change.id() % Workload.ROUND_IDS % 9973),
            new Column(
                    "status",
                    "text",
                    Schema.OPTIONAL_STRING_SCHEMA,
                    change -> STATUSES.get((int) (change.values() % STATUSES.size()))),
            new Column("quantity", "integer", Schema.OPTIONAL_INT32_SCHEMA, change -> change.values() % 17),
            new Column(
                    "amount",
                    "numeric(12,2)",
                    MONEY,
                    change -> BigDecimal.valueOf(change.values() * 7919 % 1_000_000, 2)),
            new Column("currency", "text", Schema.OPTIONAL_STRING_SCHEMA, change -> "EUR"),
            new Column("paid", "boolean", Schema.OPTIONAL_BOOLEAN_SCHEMA, change -> change.values() % 2 == 0),
            new Column(
                    "note",
                    "text",
                    Schema.OPTIONAL_STRING_SCHEMA,
                    change -> "Leave it at the back door, parcel " + change.values()),
            new Column(
                    "created_at",
                    "timestamptz",
                    INSTANT,
                    change -> Times.iso(START.minusSeconds(change.id() % Workload.ROUND_IDS))),
            new Column("updated_at", "timestamptz", INSTANT, change -> Times.iso(change.validTime()))));
    private long lsn = 100_000_000;

    /** The columns past the tenth repeat the types of the others. */
    Orders(int width) {
        while (columns.size() < width) {
            Column like = columns.get(1 + columns.size() % (COLUMNS - 1));
            columns.add(new Column(like.name + "_" + columns.size(), like.sql, like.schema, like.value));
        }
    }

    List<Column> columns() {
        return columns;
    }

    /** The columns as CREATE TABLE lists them. */
    String definition() {
        return columns.stream().map(column -> column.name + " " + column.sql).collect(joining(", "));
    }

    Schema envelope() {
        SchemaBuilder row =
                SchemaBuilder.struct().name("shop.public.orders.Value").optional();
        columns.forEach(column -> row.field(column.name, column.schema));
        return SchemaBuilder.struct()
                .name("shop.public.orders.Envelope")
                .version(2)
                .field("before", row.build())
                .field("after", row.build())
                .field("source", SOURCE)
                .field("transaction", TRANSACTION)
                .field("op", Schema.STRING_SCHEMA)
                .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
                .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
                .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
                .build();
    }

    List<@Nullable Object> row(Change change) {
        List<@Nullable Object> row = new ArrayList<>(columns.size());
        columns.forEach(column -> row.add(column.value.apply(change)));
        return row;
    }

    /** The envelope's values, at the next position in the log. Under the default replica identity, before has only a deleted key. */
    List<@Nullable Object> event(Change change) {
        long previous = lsn;
        lsn += 200;
        long micros = Times.micros(change.time());
        List<@Nullable Object> before = null;
        if (change.deletes()) {
            before = new ArrayList<>(Collections.nCopies(columns.size(), null));
            before.set(0, change.id());
        }
        return Arrays.asList(
                before,
                change.deletes() ? null : row(change),
                Arrays.asList(
                        "3.7.1.Final",
                        "postgresql",
                        SERVER,
                        micros / 1000,
                        "false",
                        SERVER,
                        "[\"" + previous + "\",\"" + lsn + "\"]",
                        micros,
                        micros * 1000,
                        "public",
                        "orders",
                        lsn / 200,
                        lsn,
                        null,
                        null,
                        null),
                null,
                change.deletes() ? "d" : change.operation() == Operation.INSERT ? "c" : "u",
                micros / 1000 + 3,
                micros + 3100,
                (micros + 3100) * 1000);
    }
}
