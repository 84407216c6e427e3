package io.annals.inspect.query;

import static java.util.Objects.requireNonNull;

import io.annals.inspect.passage.Passage;
import io.annals.inspect.passage.Passages;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A column's value before and after.
 *
 * @param passages the first places where the whole values differ. Empty if they are short, or time has run out
 * @param passageCount how many such places there are
 */
public record ColumnDifference(
        String column, @Nullable String before, @Nullable String after, List<Passage> passages, int passageCount) {
    private static final int MOST_PASSAGES = 50;

    /** A version that is null has no values. */
    static List<ColumnDifference> between(
            QueriedTable table, List<Field> fields, @Nullable StoredVersion earlier, @Nullable StoredVersion later)
            throws SQLException {
        List<ColumnDifference> differences = new ArrayList<>();
        for (Field field : fields) {
            String before = earlier == null ? null : earlier.values().get(field.name());
            String after = later == null ? null : later.values().get(field.name());
            if (!Objects.equals(comparable(field, before), comparable(field, after))) {
                List<Passage> passages = before == null || after == null || !table.hasTimeForPassages()
                        ? List.of()
                        : Passages.between(
                                requireNonNull(earlier).whole(table, field),
                                requireNonNull(later).whole(table, field));
                differences.add(new ColumnDifference(
                        field.name(),
                        before,
                        after,
                        passages.stream().limit(MOST_PASSAGES).toList(),
                        passages.size()));
            }
        }
        return differences;
    }

    /** Strips a decimal's trailing zeros: as in the history rules, 0.25 equals 0.2500. */
    private static @Nullable String comparable(Field field, @Nullable String text) {
        return text != null && field.hasScale() && text.contains(".")
                ? StringUtils.stripEnd(StringUtils.stripEnd(text, "0"), ".")
                : text;
    }
}
