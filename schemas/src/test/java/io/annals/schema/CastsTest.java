package io.annals.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CastsTest {
    private static ColumnType type(String name) {
        return ColumnType.parse(name).orElseThrow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            smallint      | 32768
            integer       | 1.5
            real          | 1e300
            numeric(4,2)  | 123.45
            numeric(4,2)  | 1.234
            numeric(4,2)  | Infinity
            numeric       | 1e999999999
            uuid          | 1-1-1-1-1
            json          | {"cut":
            json          | 1 2
            date          | 2026-02-30
            date          | 2026-02-03T10:00:00
            timestamptz   | -5000-01-01T00:00:00Z
            time          | 24:00:01
            boolean       | 5
            bytea         | not base64!
            integer[]     | 5
            """)
    void aValueThatDoesNotFitIsRefusedAndNeverRounded(String type, String value) {
        assertThatThrownBy(() -> Casts.to(type(type), value)).isInstanceOf(BadRecord.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            smallint      | bigint        | bigint
            integer       | numeric(6,2)  | numeric
            numeric(6,2)  | numeric(8,4)  | numeric
            real          | float8        | double precision
            bigint        | float8        | numeric
            date          | timestamp     | timestamp
            timestamp     | timestamptz   | timestamptz
            json          | jsonb         | json
            integer[]     | bigint[]      | bigint[]
            integer[]     | integer       | text
            boolean       | integer       | text
            unknown       | numeric(6,2)  | numeric(6,2)
            unknown[]     | uuid[]        | uuid[]
            """)
    void twoTypesWidenToTheSameOneInEitherOrder(String one, String other, String both) {
        assertThat(type(one).widen(type(other))).hasToString(both);
        assertThat(type(other).widen(type(one))).hasToString(both);
    }

    @Test
    void valuesCompareDecoded() {
        assertThat(Values.same(new BigDecimal("0.25"), new BigDecimal("0.2500")))
                .isTrue();
        assertThat(Values.same(7L, new BigDecimal("7.0"))).isTrue();
        assertThat(Values.same(Double.NaN, Float.NaN)).isTrue();
        assertThat(Values.same(0.1f, (double) 0.1f)).isTrue();
        assertThat(Values.same(Arrays.asList(1L, null), Arrays.asList(BigDecimal.ONE, null)))
                .isTrue();
        assertThat(Values.same(9007199254740993L, 9007199254740992.0)).isFalse();
        assertThat(Values.same(Double.NaN, BigDecimal.ONE)).isFalse();
        assertThat(Values.same("1.0", "1.00")).isFalse();
        assertThat(Values.same("", null)).isFalse();
    }

    @Test
    void longNamesStayDistinctAndFit() {
        String stem = "é".repeat(40);
        assertThat(List.of(Names.fit(stem + "a", "_current"), Names.fit(stem + "b", "_current")))
                .doesNotHaveDuplicates()
                .allSatisfy(name -> assertThat(Names.bytes(name)).isLessThanOrEqualTo(63))
                .allMatch(name -> name.endsWith("_current"));
        assertThat(Names.fit("a".repeat(63), "")).isEqualTo("a".repeat(63));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-03-01T11:00:00Z",
                "2026-03-01 12:00:00+01",
                "2026-03-01T12:00:00+0100",
                "2026-03-01T16:30:00.000+05:30"
            })
    void anInstantIsReadInEachUsualSpelling(String text) {
        assertThat(Times.parseMoment(text)).isEqualTo(Instant.parse("2026-03-01T11:00:00Z"));
    }

    @Test
    void instantsReadAsTheJdkReadsThem() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            Instant instant = Instant.ofEpochSecond(
                    random.nextLong(-99_000_000_000L, 300_000_000_000L),
                    random.nextInt(1000) * (long) Math.pow(1000, random.nextInt(3)));
            assertThat(Times.parseMoment(instant.toString())).isEqualTo(instant);
            assertThat(Instant.parse(Times.iso(instant))).isEqualTo(instant.truncatedTo(ChronoUnit.MICROS));
        }
    }
}
