package io.annals.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.OffsetTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextValuesTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "text[]|{a,\"b,\\\"c\",NULL,\"NULL\"}",
                "integer[]|{}",
                "bytea|\\x00ff",
                "date|0044-03-15 BC",
                "date|0001-01-01 BC",
                "timestamp|12345-01-01 10:00:00.5",
                "timestamptz|2026-01-01 10:00:00+00",
                "timestamptz|-infinity",
                "numeric(10,2)|85.00"
            })
    void readsWhatPostgresPrints(String type, String text) {
        Object value = TextValues.read(ColumnType.parse(type).orElseThrow(), text, ZoneOffset.UTC);

        assertThat(value).isNotInstanceOf(String.class);
        assertThat(PgText.of(value)).isEqualTo(text);
    }

    @Test
    void anInstantWithNoZoneIsInTheGivenOne() {
        ColumnType type = ColumnType.of(Kind.TIMESTAMPTZ);

        assertThat(TextValues.read(type, "2026-01-01 10:00:00", ZoneId.of("Europe/Berlin")))
                .isEqualTo(Instant.parse("2026-01-01T09:00:00Z"));
        assertThat(TextValues.read(type, "2026-01-01 10:00:00.000 -0800", ZoneOffset.UTC))
                .isEqualTo(Instant.parse("2026-01-01T18:00:00Z"));
    }

    @Test
    void aTimesOffsetNeedsNoMinutes() {
        assertThat(TextValues.read(ColumnType.of(Kind.TIMETZ), "13:14:15+02", ZoneOffset.UTC))
                .isEqualTo(OffsetTime.of(13, 14, 15, 0, ZoneOffset.ofHours(2)));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"integer[]|{{1},{2}}", "date|3/2/2026", "bytea|\\xzz"})
    void refusesWhatItCannotReadExactly(String type, String text) {
        assertThatThrownBy(() -> TextValues.read(ColumnType.parse(type).orElseThrow(), text, ZoneOffset.UTC))
                .isInstanceOf(BadRecord.class);
    }
}
