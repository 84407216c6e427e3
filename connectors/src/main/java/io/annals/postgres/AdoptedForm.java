package io.annals.postgres;

import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.MetaColumn;
import io.annals.schema.Row;
import io.annals.schema.TableRow;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A table that dbt made says "True" and "False" where ours have a boolean. */
final class AdoptedForm {
    private AdoptedForm() {}

    /** The row, fit for {@link io.annals.schema.Casts#widened} to these types. */
    static Row of(TableRow row, Map<String, ColumnType> types) {
        String name = row.table().name(MetaColumn.IS_DELETED);
        ColumnType type = types.get(name);
        if (type == null || type.is(Kind.BOOLEAN)) {
            return row.row();
        }
        @Nullable Object[] values = row.row().copyOfValues(row.row().size());
        values[row.row().layout().indexOf(name)] =
                Objects.equals(row.meta(MetaColumn.IS_DELETED), true) ? "True" : "False";
        return new Row(row.row().layout(), values);
    }
}
