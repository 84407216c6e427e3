package io.annals.schema.avro;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import io.annals.schema.connect.ConnectSchema;
import io.annals.schema.connect.Decodings;
import io.annals.schema.registry.Frame;
import io.annals.schema.registry.SchemaId;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AvroValuesTest {
    private static Object read(String schema, String hex) {
        return AvroValues.read(
                new Schema.Parser().parse(schema.replace('\'', '"')),
                new Frame(SchemaId.of(1), HexFormat.of().parseHex(hex), 0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ['int','null']                             | 0003           | -2
            ['null','int','string']                    | 040261         | {"string":"a"}
            {'type':'fixed','name':'f','size':2}       | 00ff           | "AP8="
            {'type':'array','items':'long'}            | 010202020400   | [1,2]
            {'type':'map','values':['null','string']}  | 0202610000     | {"a":null}
            {'type':'array','items':{'type':'record','name':'io.confluent.connect.avro.MapEntry','fields':[{'name':'key','type':'int'},{'name':'value','type':'int'}]}} | 02020400 | [[1,2]]
            """)
    void valuesAreThoseOfConnectsJson(String schema, String hex, String json) {
        assertThat(RawJson.text(read(schema, hex))).isEqualTo(json);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'string'                         | feffffff0f61 | does not fit
            'string'                         | 02ff         | not UTF-8
            'int'                            | 0202         | does not fit
            ['null','int']                   | 04           | does not fit
            {'type':'array','items':'null'}  | feffff0f00   | does not fit
            {'type':'record','name':'r','fields':[{'name':'r','type':'r'}]} | 00 | nested deeper
            """)
    void malformedDataIsRefusedWithoutBeingBelieved(String schema, String hex, String reason) {
        assertThatThrownBy(() -> read(schema, hex))
                .isInstanceOf(BadRecord.class)
                .hasMessageContaining(reason);
    }

    @Test
    void randomBytesAreAValueOrABadRecord() {
        String schema =
                "{'type':'record','name':'r','fields':[{'name':'a','type':['null','r','bytes',{'type':'map','values':{'type':'array','items':'r'}},"
                        + "{'type':'enum','name':'e','symbols':['x']},'double']}]}";
        Random random = new Random(4);
        Set<Boolean> readable = new HashSet<>();
        for (int i = 0; i < 5000; i++) {
            String hex = random.ints(1 + random.nextInt(12))
                    .mapToObj(n -> HexFormat.of().toHexDigits((byte) (n % 4 == 0 ? n >> 8 : n & 14)))
                    .collect(joining());
            try {
                readable.add(read(schema, hex) instanceof Map);
            } catch (BadRecord refused) {
                readable.add(false);
            }
        }
        assertThat(readable).containsExactlyInAnyOrder(true, false);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'type':'int','connect.type':'int8'}                                                  | smallint
            {'type':'long','logicalType':'timestamp-millis'}                                      | timestamptz
            {'type':'long','logicalType':'timestamp-millis','connect.name':'org.apache.kafka.connect.data.Timestamp'} | timestamp
            {'type':'long','logicalType':'local-timestamp-micros'}                                | timestamp
            [{'type':'string','logicalType':'uuid'},'null']                                       | uuid
            {'type':'fixed','name':'d','size':8,'logicalType':'decimal','precision':9,'scale':2}  | numeric(9,2)
            {'type':'bytes','logicalType':'decimal','precision':64,'scale':2,'connect.parameters':{'scale':'2'}} | numeric
            {'type':'record','name':'r','fields':[{'name':'next','type':['null','r']}]}           | jsonb
            """)
    void typesComeFromConnectsPropertiesAndElseFromAvros(String schema, String type) {
        ConnectSchema connect =
                ConnectSchema.of(AvroSchemas.toConnect(new Schema.Parser().parse(schema.replace('\'', '"'))));

        assertThat(Decodings.of(connect, "").type()).hasToString(type);
    }
}
