package io.annals.schema;

import static java.util.Objects.requireNonNull;

/** A version as the topic and the table hold it. */
public record TableRow(TableLayout table, Row row) {
    public String versionId() {
        return (String) requireNonNull(row.value(table.name(MetaColumn.VERSION_ID)));
    }

    public boolean isOpen() {
        Object end = row.value(table.name(MetaColumn.VALID_TO));
        return end == null || end.equals(table.validToCurrent());
    }
}
