package io.annals.inspect.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.postgres.Sql;
import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What it takes to compare a version with its neighbours.
 *
 * @param validTo null while it is open
 */
record StoredVersion(
        String id,
        Instant validFrom,
        @Nullable Instant validTo,
        boolean deleted,
        @Nullable String operation,
        Map<String, @Nullable String> values) {
    /** The columns that {@link #read} reads. */
    static String columns(QueriedTable table, String alias) {
        return table.meta(
                        alias,
                        MetaColumn.VERSION_ID,
                        MetaColumn.VALID_FROM,
                        MetaColumn.VALID_TO,
                        MetaColumn.IS_DELETED,
                        MetaColumn.OPERATION)
                + ", " + table.values(alias);
    }

    static StoredVersion read(QueriedTable table, ResultRow row) {
        return new StoredVersion(
                row.text(),
                row.time(),
                table.end(row.timeOrNull()),
                row.flag(),
                row.textOrNull(),
                row.values(table.fields()));
    }

    /** Whether it is the key's row at the moment. */
    boolean isInForce(Instant moment) {
        return !deleted && !validFrom.isAfter(moment) && (validTo == null || validTo.isAfter(moment));
    }

    /** Returns the end of the version before, if this one starts later than that. */
    @Nullable
    Instant gapAfter(@Nullable StoredVersion earlier) {
        return earlier != null && earlier.validTo != null && earlier.validTo.isBefore(validFrom)
                ? earlier.validTo
                : null;
    }

    /** The earlier version is null for the key's first. */
    KeyVersion.Event eventAfter(@Nullable StoredVersion earlier) {
        if (deleted) {
            return KeyVersion.Event.DELETED;
        } else if (earlier == null) {
            return "I".equals(operation) ? KeyVersion.Event.CREATED : KeyVersion.Event.FIRST_SEEN;
        }
        return earlier.deleted || gapAfter(earlier) != null ? KeyVersion.Event.RETURNED : KeyVersion.Event.CHANGED;
    }

    /** Returns a value that is not NULL, and reads it again if it was cut. */
    String whole(QueriedTable table, Field field) throws SQLException {
        String value = requireNonNull(values.get(field.name()));
        if (!table.mayHaveCut(value)) {
            return value;
        }
        Select select = table.select()
                .add("SELECT t." + Sql.name(field.name()) + "::text FROM "
                        + table.name().sql() + " t WHERE ")
                .add(table.meta("t", MetaColumn.VERSION_ID) + " = ?", id)
                .add(" AND " + table.meta("t", MetaColumn.VALID_FROM) + " = ?::timestamptz", validFrom);
        table.addKeyCondition(select, table.readKey(table.spellKey(values)));
        // An amendment may have removed or revised the row since.
        return select.list(row -> requireNonNullElse(row.textOrNull(), value)).stream()
                .findAny()
                .orElse(value);
    }
}
