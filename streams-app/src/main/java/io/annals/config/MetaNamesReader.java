package io.annals.config;

import static java.util.Objects.requireNonNullElse;

import io.annals.schema.MetaColumn;
import io.annals.schema.MetaNames;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads {@code layout} and {@code snapshot_meta_column_names}. */
final class MetaNamesReader {
    private MetaNamesReader() {}

    static MetaNames read(Section config, boolean bitemporal) {
        MetaNames chosen = config.choice("layout", "plain", "dbt").equals("dbt") ? MetaNames.DBT : MetaNames.PLAIN;
        MetaNames layout = bitemporal ? chosen.bitemporal() : chosen;
        Section given = config.section("snapshot_meta_column_names", true);
        Map<MetaColumn, String> renamed = new EnumMap<>(MetaColumn.class);
        Map<String, String> keys = new HashMap<>();
        for (MetaColumn column : layout.names().keySet()) {
            Stream.of(column.role(), MetaNames.DBT.names().getOrDefault(column, column.role()))
                    .distinct()
                    .filter(given::has)
                    .forEach(key -> {
                        String name = HistoryReader.identifier(given, key, requireNonNullElse(given.text(key), key));
                        keys.put(key, name);
                        if (renamed.put(column, name) != null) {
                            given.reject(key, key + " and " + column.role() + " are one column. Remove one");
                        }
                    });
        }
        MetaNames names = layout.with(renamed);
        keys.forEach((key, name) -> {
            if (Collections.frequency(names.names().values(), name) > 1 || MetaNames.isSystemColumn(name)) {
                given.reject(key, key + " cannot be named " + name + ", which is another column's name");
            }
        });
        given.rejectUnknown(key -> Optional.of("It needs layout: dbt").filter(hint -> key.equals("dbt_updated_at")));
        return names;
    }
}
