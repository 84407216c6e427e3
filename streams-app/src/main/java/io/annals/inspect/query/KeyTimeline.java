package io.annals.inspect.query;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A page of a key's versions, newest first, with what is known of how complete they are.
 *
 * @param revisions the times at which a bitemporal history recorded a version of the key
 * @param incidents the gaps in the input, and the key's latest dead letters
 * @param incidentCount how many such incidents there are, listed or not
 * @param keylessIncidentCount how many other incidents name no key, and so may concern this one
 */
public record KeyTimeline(
        String history,
        String key,
        @Nullable Instant asOf,
        @Nullable Instant recordedAt,
        @Nullable Instant completeThrough,
        List<Field> columns,
        List<KeyVersion> versions,
        @Nullable String next,
        List<Instant> revisions,
        List<Incidents.Entry> incidents,
        long incidentCount,
        long keylessIncidentCount,
        @Nullable String previous) {}
