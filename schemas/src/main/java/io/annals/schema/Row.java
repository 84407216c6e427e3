package io.annals.schema;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Values under a layout. {@link Kind} gives each value's class. */
public final class Row {
    private final Layout layout;
    private final @Nullable Object[] values;

    /** Keeps the array, which the caller must not change afterwards. */
    public Row(Layout layout, @Nullable Object[] values) {
        this.layout = layout;
        this.values = values;
    }

    public Layout layout() {
        return layout;
    }

    public int size() {
        return values.length;
    }

    public @Nullable Object value(int index) {
        return values[index];
    }

    /** NULL too when the row has no such column. */
    public @Nullable Object value(String column) {
        int index = layout.indexOf(column);
        return index < 0 ? null : values[index];
    }

    /** The same layout and the same values to the letter, so that one can stand for the other in storage. */
    public boolean isIdenticalTo(Row other) {
        return layout.equals(other.layout) && Arrays.deepEquals(values, other.values);
    }

    /** A copy of the values, cut or padded with nulls to the length. */
    public @Nullable Object[] copyOfValues(int length) {
        return Arrays.copyOf(values, length);
    }
}
