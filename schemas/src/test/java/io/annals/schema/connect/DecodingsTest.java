package io.annals.schema.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.schema.PgText;
import io.annals.schema.RawJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecodingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            int32  | org.apache.kafka.connect.data.Date      | 20541                     | date        | 2026-03-29
            int32  | org.apache.kafka.connect.data.Time      | 47655123                  | time        | 13:14:15.123
            int64  | org.apache.kafka.connect.data.Timestamp | -1                        | timestamp   | 1969-12-31 23:59:59.999
            int64  | io.debezium.time.NanoTimestamp          | 1774747800123456789       | timestamp   | 2026-03-29 01:30:00.123456
            int64  | io.debezium.time.NanoTimestamp          | 9223372036854775807       | timestamp   | infinity
            int64  | io.debezium.time.NanoTime               | 47655123456000            | time        | 13:14:15.123456
            int64  | io.debezium.time.NanoDuration           | -1500000000               | interval    | -00:00:01.5
            string | io.debezium.time.IsoDate                | "2026-03-29Z"             | date        | 2026-03-29
            string | io.debezium.time.IsoTime                | "13:14:15.123Z"           | time        | 13:14:15.123
            string | io.debezium.time.IsoTimestamp           | "2026-03-29T01:30:00Z"    | timestamp   | 2026-03-29 01:30:00
            string | io.debezium.time.ZonedTimestamp         | "2026-03-29T01:30:00+02:00" | timestamptz | 2026-03-28 23:30:00+00
            string | io.debezium.time.ZonedTimestamp         | "-0043-03-15T12:00:00Z"   | timestamptz | 0044-03-15 12:00:00+00 BC
            string | io.debezium.time.ZonedTime              | "24:00:00Z"               | timetz      | 24:00:00+00
            string | io.debezium.time.Interval               | "P1Y2M-3DT4H5M6.78S"      | interval    | 1 year 2 mons -3 days +04:05:06.78
            struct | io.debezium.time.StructuredDate         | {"year":2026,"month":3,"day":29} | date | 2026-03-29
            struct | io.debezium.time.StructuredTimestamp    | {"specialValue":"NEGATIVE_INFINITY"} | timestamp | -infinity
            struct | io.debezium.time.StructuredZonedTimestamp | {"year":2026,"month":3,"day":29,"hour":1,"offsetSeconds":3600} | timestamptz | 2026-03-29 00:00:00+00
            struct | io.debezium.time.StructuredDuration     | {"years":1,"days":2,"seconds":3,"nanos":5000} | interval | 1 year 2 days 00:00:03.000005
            struct | io.debezium.data.VariableScaleDecimal   | {"scale":-2,"value":"AQ=="} | numeric   | 100
            struct | io.debezium.data.geometry.Geometry      | {"wkb":"AQ==","srid":4326} | jsonb      | {"wkb":"AQ==","srid":4326}
            map    | ``                                      | {"a":null}                | jsonb       | {"a":null}
            double | ``                                      | -0.0                      | double precision | -0
            int32  | com.example.NeverHeardOf                | 7                         | integer     | 7
            """)
    void eachTypeGetsItsColumnTypeAndExactValue(String base, String name, String json, String type, String text) {
        Decoding decoding = Decodings.of(ConnectSchema.of(Map.of("type", base, "name", name)), "");

        assertThat(decoding.type()).hasToString(type);
        assertThat(PgText.of(decoding.convert().apply(RawJson.parse(json)))).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({
        "string, NUMERIC, '\"NAN\"', 'numeric(18,2)', NaN",
        "string, NUMERIC, '\"1.5\"', 'numeric(18,2)', 1.50",
        "int64, BIGINT UNSIGNED, -1, 'numeric(20,0)', 18446744073709551615"
    })
    void aPropagatedSourceTypeUndoesALossyMode(String base, String source, String json, String type, String text) {
        Map<String, String> parameters = Map.of(
                "__debezium.source.column.type",
                source,
                "__debezium.source.column.length",
                "18",
                "__debezium.source.column.scale",
                "2");
        Decoding decoding = Decodings.of(ConnectSchema.of(Map.of("type", base, "parameters", parameters)), "");

        assertThat(decoding.type()).hasToString(type);
        assertThat(PgText.of(decoding.convert().apply(RawJson.parse(json)))).isEqualTo(text);
    }

    @Test
    void aSchemaIsCompiledOnceHoweverItsRecordsAreLaidOut() throws IOException {
        AtomicInteger compiled = new AtomicInteger();
        ConnectJson<Integer> json = new ConnectJson<>((schema, bytes) -> compiled.incrementAndGet());
        List<Object> payloads = new ArrayList<>();
        for (String record : List.of(
                "{\"schema\":{\"type\":\"int32\"},\"payload\":1}",
                "{\"schema\":{\"type\":\"int32\"},\"payload\":22}",
                "{ \"schema\": {\"type\":\"int32\"}, \"payload\": 333 }\n")) {
            payloads.add(json.unwrap(record.getBytes(UTF_8)).json().read());
        }

        assertThat(payloads).containsExactly(1L, 22L, 333L);
        assertThat(compiled).hasValue(1);
    }
}
