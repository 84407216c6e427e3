package io.annals.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

class SchemaOnceConverterTest {
    /** A key's bytes choose its partition. */
    @Test
    void itsBytesAreJsonConverters() {
        Schema row = SchemaBuilder.struct()
                .name("shöp.Value")
                .field(
                        "name",
                        SchemaBuilder.string().optional().defaultValue("none").build())
                .field("amount", Decimal.builder(2).optional().build())
                .build();
        SchemaOnceConverter ours = new SchemaOnceConverter(false);
        try (JsonConverter stock = new JsonConverter()) {
            stock.configure(Map.of("schemas.enable", "true", "replace.null.with.default", "false"), false);
            for (Struct value : List.of(
                    new Struct(row),
                    new Struct(row).put("name", "\"😀}").put("amount", new BigDecimal("1.50")),
                    new Struct(row))) {
                assertThat(ours.bytes("t", row, value)).isEqualTo(stock.fromConnectData("t", row, value));
                assertThat(ours.bytes("t", Schema.INT32_SCHEMA, 7))
                        .isEqualTo(stock.fromConnectData("t", Schema.INT32_SCHEMA, 7));
            }
            assertThat(ours.bytes("t", null, 7)).isEqualTo(stock.fromConnectData("t", null, 7));
        }
    }
}
