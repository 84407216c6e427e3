package io.annals.debezium;

import io.annals.schema.Names;
import io.annals.schema.connect.ConnectSchema;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Notices signs that the connector's settings lose or disguise values, which no reader could mend. */
final class SourceWarnings {
    private static final Pattern SHORT_BASE64 =
            Pattern.compile("(?:[A-Za-z0-9+/]{4}){0,4}(?:[A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)");

    private final SourceSettings settings;
    private final Consumer<String> warn;
    private final Set<String> warned = new HashSet<>();

    SourceWarnings(SourceSettings settings, Consumer<String> warn) {
        this.settings = settings;
        this.warn = warn;
    }

    void inspect(RawRow row, Shape shape, Projection projection) {
        if (!row.names().equals(shape.names())) {
            return;
        }
        for (int i = 0; i < row.names().size(); i++) {
            String name = row.names().get(i);
            Object value = row.values().get(i);
            String warning = value == null
                    ? null
                    : shape.schemas().isEmpty()
                            ? withoutSchema(value)
                            : withSchema(value, shape.schemas().get(i));
            if (warning != null && warned.add(name) && projection.stores(name) && !isHinted(name, shape)) {
                warn.accept("column " + name + " " + warning);
            }
        }
    }

    private boolean isHinted(String field, Shape shape) {
        return settings.storedName(field, shape.names())
                .flatMap(name -> Names.match(name, settings.columnTypes().keySet()))
                .isPresent();
    }

    private static @Nullable String withoutSchema(Object value) {
        return value instanceof String text
                        && text.endsWith("=")
                        && SHORT_BASE64.matcher(text).matches()
                ? "looks like an encoded decimal, whose scale is only in the schema that these records lack, so it is kept as text. Give its type in column_types, such as \"numeric(18,2)\""
                : null;
    }

    private @Nullable String withSchema(Object value, ConnectSchema schema) {
        if (value instanceof Long nanos
                && nanos % 1000 != 0
                && schema.name().startsWith("io.debezium.time.Nano")
                && nanos != Long.MAX_VALUE
                && nanos != Long.MIN_VALUE) {
            return "has nanoseconds, and PostgreSQL keeps microseconds. To keep them all, make it bigint in column_types";
        }
        return !settings.captured() && value.equals(schema.defaultForNull())
                ? "holds its default, which is also what the converter sends for NULL. Unless the connector has it already, set value.converter.replace.null.with.default=false"
                : null;
    }

    void withoutPosition() {
        if (warned.add("")) {
            warn.accept(
                    "flattened records have no position, so those that Debezium resends make false versions. Set add.fields="
                            + Envelope.NEEDED_FIELDS + " on ExtractNewRecordState");
        }
    }
}
