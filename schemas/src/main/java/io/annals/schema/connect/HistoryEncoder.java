package io.annals.schema.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.Layout;
import io.annals.schema.PgText;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import io.annals.schema.Times;
import io.annals.schema.Values;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the history topic's keys and values, as Connect's JsonConverter reads them. For one thread. */
public final class HistoryEncoder {
    private static final String KEY_START = "{\"schema\":{\"type\":\"struct\",\"name\":\"annals.VersionKey\","
            + "\"fields\":[{\"type\":\"string\",\"optional\":false,\"field\":\"version_id\"}],\"optional\":false},"
            + "\"payload\":{\"version_id\":\"";

    private record Variant(Layout layout, BitSet spelled) {}

    private final Map<Variant, byte[]> starts = new HashMap<>();
    private final ByteArrayBuilder buffer = new ByteArrayBuilder(8192);

    public static byte[] key(String versionId) {
        return (KEY_START + versionId + "\"}}").getBytes(UTF_8);
    }

    public byte[] value(TableRow version) {
        Row row = version.row();
        List<Column> columns = row.layout().columns();
        BitSet spelled = new BitSet(0);
        for (int i = 0; i < columns.size(); i++) {
            spelled.set(i, columns.get(i).type().kind() == Kind.NUMERIC && !isFinite(row.value(i)));
        }
        buffer.reset();
        buffer.write(
                starts.computeIfAbsent(new Variant(row.layout(), spelled), variant -> start(version.table(), spelled)));
        try (JsonGenerator json =
                RawJson.FACTORY.createGenerator(buffer).disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)) {
            json.writeStartObject();
            for (int i = 0; i < columns.size(); i++) {
                json.writeFieldName(columns.get(i).name());
                write(json, columns.get(i).type(), spelled.get(i), row.value(i));
            }
            json.writeEndObject();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        buffer.append('}');
        return buffer.toByteArray();
    }

    private static byte[] start(TableLayout table, BitSet spelled) {
        return ("{\"schema\":" + RawJson.text(HistorySchema.describe(table, spelled)) + ",\"payload\":")
                .getBytes(UTF_8);
    }

    private static boolean isFinite(@Nullable Object numeric) {
        return numeric instanceof List<?> elements
                ? elements.stream().allMatch(HistoryEncoder::isFinite)
                : !(numeric instanceof Double);
    }

    private static void write(JsonGenerator json, ColumnType type, boolean spelled, @Nullable Object value)
            throws IOException {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof List<?> elements) {
            json.writeStartArray();
            for (Object element : elements) {
                write(json, type.element(), spelled, element);
            }
            json.writeEndArray();
        } else if (spelled || (value instanceof Number number && !Values.isFinite(number))) {
            json.writeString(PgText.of(value));
        } else if (value instanceof BigDecimal decimal) {
            writeDecimal(json, type, decimal);
        } else if (value instanceof LocalDate date) {
            int infinity = Times.infinity(date);
            json.writeNumber(
                    infinity == 0
                            ? date.toEpochDay()
                            : infinity > 0 ? Decodings.INFINITE_DATE : Decodings.NEGATIVE_INFINITE_DATE);
        } else if (value instanceof LocalDateTime local) {
            int infinity = Times.infinity(local);
            json.writeNumber(
                    infinity == 0
                            ? Times.micros(local.toInstant(ZoneOffset.UTC))
                            : infinity > 0 ? Long.MAX_VALUE : Long.MIN_VALUE);
        } else if (value instanceof LocalTime time) {
            json.writeNumber(Times.micros(time));
        } else {
            RawJson.write(json, value);
        }
    }

    private static void writeDecimal(JsonGenerator json, ColumnType type, BigDecimal decimal) throws IOException {
        byte[] unscaled = decimal.unscaledValue().toByteArray();
        if (type.precision() > 0) {
            json.writeBinary(unscaled);
        } else {
            json.writeStartObject();
            json.writeNumberField("scale", decimal.scale());
            json.writeBinaryField("value", unscaled);
            json.writeEndObject();
        }
    }
}
