package io.annals.config;

import io.annals.converter.ConverterSettings;
import io.annals.debezium.SourceSettings;
import io.annals.history.Settings;
import io.annals.schema.MetaColumn;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code histories}, with the defaults applied.
 *
 * @param id the name as it stands in topics and group ids, after the deployment's own
 * @param places where each setting that is set stands, such as "annals.yml:9"
 */
public record HistoryConfig(
        String name,
        String id,
        String topic,
        @Nullable String description,
        List<String> tags,
        String schema,
        String outputTopic,
        boolean writesAvro,
        boolean allowPartial,
        boolean stopsOnBadEvent,
        boolean stopsOnUnknownSchema,
        ConverterSettings converter,
        @Nullable Instant validToCurrent,
        Set<MetaColumn> extraColumns,
        SourceSettings source,
        Settings rules,
        Map<String, String> places) {

    public String deadLetterTopic() {
        return outputTopic + ".dead-letters";
    }

    /** A suffix for messages, such as " (annals.yml:9)". */
    public String place(String setting) {
        return " (" + places.getOrDefault(setting, places.get("name")) + ")";
    }

    Stream<String> selectors() {
        return Stream.concat(Stream.of(name), tags.stream().map(tag -> "tag:" + tag));
    }
}
