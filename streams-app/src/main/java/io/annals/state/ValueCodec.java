package io.annals.state;

import io.annals.schema.ColumnType;
import io.annals.schema.Interval;
import io.annals.schema.Kind;
import io.annals.schema.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A column's value in stored state: a flag for NULL, then a form that its type fixes. */
final class ValueCodec {
    private ValueCodec() {}

    static void write(Encoder out, ColumnType type, @Nullable Object value) {
        out.flag(value != null);
        if (type.array() && value instanceof List<?> elements) {
            out.number(elements.size());
            elements.forEach(element -> write(out, type.element(), element));
        } else if (value != null) {
            writeScalar(out, type.kind(), value);
        }
    }

    static @Nullable Object read(Decoder in, ColumnType type) {
        if (!in.flag()) {
            return null;
        }
        if (!type.array()) {
            return readScalar(in, type.kind());
        }
        List<@Nullable Object> elements = new ArrayList<>();
        for (int left = in.integer(); left > 0; left--) {
            elements.add(read(in, type.element()));
        }
        return elements;
    }

    private static void writeScalar(Encoder out, Kind kind, Object value) {
        switch (kind) {
            case BOOLEAN -> out.flag((Boolean) value);
            case SMALLINT, INTEGER, BIGINT -> out.number((Long) value);
            case NUMERIC -> {
                out.flag(value instanceof BigDecimal);
                if (value instanceof BigDecimal decimal) {
                    out.bytes(decimal.unscaledValue().toByteArray());
                    out.number(decimal.scale());
                } else {
                    writeScalar(out, Kind.DOUBLE, value);
                }
            }
            case REAL -> out.number(Float.floatToIntBits((Float) value));
            case DOUBLE -> out.number(Double.doubleToLongBits((Double) value));
            case UNKNOWN, TEXT, JSON, JSONB, VARBIT, POINT -> out.text((String) value);
            case UUID -> {
                out.number(((UUID) value).getMostSignificantBits());
                out.number(((UUID) value).getLeastSignificantBits());
            }
            case BYTEA -> out.bytes((byte[]) value);
            case DATE -> out.number(((LocalDate) value).toEpochDay());
            case TIMESTAMP, TIMESTAMPTZ -> out.instant(Times.instant(value, ZoneOffset.UTC));
            case TIME -> out.number(Times.micros((LocalTime) value));
            case TIMETZ -> {
                out.number(Times.micros(((OffsetTime) value).toLocalTime()));
                out.number(((OffsetTime) value).getOffset().getTotalSeconds());
            }
            case INTERVAL -> {
                out.number(((Interval) value).months());
                out.number(((Interval) value).days());
                out.number(((Interval) value).micros());
            }
        }
    }

    private static Object readScalar(Decoder in, Kind kind) {
        return switch (kind) {
            case BOOLEAN -> in.flag();
            case SMALLINT, INTEGER, BIGINT -> in.number();
            case NUMERIC ->
                in.flag() ? new BigDecimal(new BigInteger(in.bytes()), in.integer()) : readScalar(in, Kind.DOUBLE);
            case REAL -> Float.intBitsToFloat(in.integer());
            case DOUBLE -> Double.longBitsToDouble(in.number());
            case UNKNOWN, TEXT, JSON, JSONB, VARBIT, POINT -> in.text();
            case UUID -> new UUID(in.number(), in.number());
            case BYTEA -> in.bytes();
            case DATE -> LocalDate.ofEpochDay(in.number());
            case TIMESTAMP -> Times.utc(in.instant());
            case TIMESTAMPTZ -> in.instant();
            case TIME -> Times.timeOfMicros(in.number());
            case TIMETZ -> OffsetTime.of(Times.timeOfMicros(in.number()), ZoneOffset.ofTotalSeconds(in.integer()));
            case INTERVAL -> new Interval(in.integer(), in.integer(), in.number());
        };
    }
}
