package io.annals.input.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.annals.schema.RawJson;
import io.annals.schema.connect.FieldOrder;
import io.annals.schema.connect.JsonSlice;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RawRowTest {
    private static final List<String> NAMES = List.of("a", "ab", "\\u0061bc", "é", "\\\"", "", "\\u0000");

    @Test
    void anObjectIsReadTheSameWhateverCameBeforeIt() throws IOException {
        Random random = new Random(1);
        FieldOrder order = new FieldOrder();
        for (int i = 0; i < 2000; i++) {
            String text = NAMES.stream()
                    .filter(name -> random.nextInt(8) > 0)
                    .limit(random.nextInt(12))
                    .map(name ->
                            "\"" + name + (random.nextBoolean() ? "\":" : "\" : ") + "{\"a\":" + random.nextInt() + "}")
                    .collect(Collectors.joining(",", "{", "}"));
            Map<?, ?> expected = (Map<?, ?>) RawJson.parse(text);
            byte[] bytes = text.getBytes(UTF_8);
            try (JsonParser json = new JsonSlice(bytes, 0, bytes.length).open()) {
                assertThat(RawRow.read(json, order)).as(text).isEqualTo(RawRow.of(expected));
                assertThat(json.currentToken()).isEqualTo(JsonToken.END_OBJECT);
            }
        }
    }
}
