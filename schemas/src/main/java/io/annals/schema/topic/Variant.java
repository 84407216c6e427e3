package io.annals.schema.topic;

import io.annals.schema.Column;
import io.annals.schema.Kind;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import java.math.BigDecimal;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides a value's schema.
 *
 * @param spelled the numeric columns that are strings in this record, because they hold NaN or an infinity
 */
record Variant(TableLayout table, BitSet spelled) {
    static Variant of(TableRow version) {
        List<Column> columns = version.row().layout().columns();
        BitSet spelled = new BitSet(0);
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).type().kind() == Kind.NUMERIC
                    && !isFinite(version.row().value(i))) {
                spelled.set(i);
            }
        }
        return new Variant(version.table(), spelled);
    }

    private static boolean isFinite(@Nullable Object numeric) {
        return numeric instanceof BigDecimal
                || (numeric instanceof List<?> elements
                        ? elements.stream().allMatch(Variant::isFinite)
                        : !(numeric instanceof Double));
    }
}
