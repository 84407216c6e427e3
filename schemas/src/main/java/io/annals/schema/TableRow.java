package io.annals.schema;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A version as the topic and the table hold it. */
public record TableRow(TableLayout table, Row row) {
    public String versionId() {
        return (String) requireNonNull(row.value(table.name(MetaColumn.VERSION_ID)));
    }

    public @Nullable Object meta(MetaColumn column) {
        return table.meta().containsKey(column) ? row.value(table.name(column)) : null;
    }

    public Instant validFrom() {
        return (Instant) requireNonNull(meta(MetaColumn.VALID_FROM));
    }

    public int seq() {
        return ((Long) requireNonNull(meta(MetaColumn.VERSION_SEQ))).intValue();
    }

    public boolean isOpen() {
        Object end = row.value(table.name(MetaColumn.VALID_TO));
        return end == null || end.equals(table.validToCurrent());
    }
}
