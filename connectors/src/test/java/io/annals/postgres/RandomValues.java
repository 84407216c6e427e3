package io.annals.postgres;

import io.annals.schema.ColumnType;
import io.annals.schema.Interval;
import io.annals.schema.Kind;
import io.annals.schema.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** A value of every type and of its array, with the edges among them. */
final class RandomValues {
    private RandomValues() {}

    /** Name, type and value in turn. */
    static Object[] columns(Random random) {
        List<Object> columns = new ArrayList<>();
        for (Kind kind : EnumSet.complementOf(EnumSet.of(Kind.UNKNOWN))) {
            ColumnType type = ColumnType.of(kind);
            List<Object> elements =
                    random.nextInt(5) == 0 ? List.of() : Arrays.asList(value(kind, random), null, value(kind, random));
            columns.addAll(List.of(
                    type.toString(),
                    type.toString(),
                    value(kind, random),
                    type + " array",
                    type.asArray().toString(),
                    elements));
        }
        return columns.toArray();
    }

    private static Object value(Kind kind, Random random) {
        long micros = random.nextLong(-200_000_000_000_000_000L, 400_000_000_000_000_000L)
                / 1000
                * (random.nextBoolean() ? 1000 : 1);
        return switch (kind) {
            case BOOLEAN -> random.nextBoolean();
            case SMALLINT -> (Object) (long) (short) random.nextInt();
            case INTEGER -> (Object) (long) random.nextInt();
            case BIGINT -> (Object) random.nextLong();
            case NUMERIC ->
                orEdge(
                        random,
                        new BigDecimal(
                                new BigInteger(random.nextInt(130), random).subtract(BigInteger.TEN),
                                random.nextInt(-5, 45)),
                        "NaN",
                        "Infinity",
                        "-Infinity",
                        "0.000");
            case REAL ->
                orEdge(
                        random,
                        (float) (random.nextGaussian() * Math.pow(10, random.nextInt(-9, 7))),
                        "NaN",
                        "1e6",
                        "100000",
                        -0.0,
                        "1e30");
            case DOUBLE ->
                orEdge(
                        random,
                        random.nextGaussian() * Math.pow(10, random.nextInt(-20, 16)),
                        "-Infinity",
                        "1e15",
                        "0.0001",
                        "2e-3",
                        "1e300");
            case UNKNOWN, TEXT -> orEdge(random, "text " + random.nextInt(), "", "NULL", "a,\"b\"\\{", "😀");
            case JSON, JSONB -> orEdge(random, "{\"a\": [" + random.nextInt() + ", null]}", "null", "\"s\"");
            case VARBIT -> orEdge(random, "0" + Long.toBinaryString(random.nextLong() >>> random.nextInt(64)), "");
            case POINT -> "(" + random.nextGaussian() + "," + random.nextInt() + ")";
            case UUID -> new UUID(random.nextLong(), random.nextLong());
            case BYTEA -> new BigInteger(random.nextInt(80), random).toByteArray();
            case DATE -> orEdge(random, LocalDate.ofEpochDay(micros / Times.MICROS_PER_DAY), "infinity", "-infinity");
            case TIMESTAMP, TIMESTAMPTZ -> orEdge(random, Times.ofMicros(micros), "infinity", "-infinity");
            case TIME -> orEdge(random, random.nextLong(Times.MICROS_PER_DAY), "24:00:00", "00:00");
            case TIMETZ ->
                orEdge(
                        random,
                        Times.iso(Times.timeOfMicros(random.nextLong(Times.MICROS_PER_DAY))) + "+05:30",
                        "24:00:00Z",
                        "01:00-08:00");
            case INTERVAL ->
                new Interval(random.nextInt(-14, 15), random.nextInt(-2, 3), random.nextInt(3) * (micros / 100_000));
        };
    }

    private static Object orEdge(Random random, Object usual, Object... edges) {
        return random.nextInt(4) == 0 ? edges[random.nextInt(edges.length)] : usual;
    }
}
