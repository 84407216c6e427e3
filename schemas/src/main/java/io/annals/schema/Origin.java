package io.annals.schema;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** When and where a change happened. A file may not say where. */
public record Origin(
        Instant time,
        @Nullable String position,
        @Nullable String transaction,
        @Nullable Integer partition,
        @Nullable Long offset) {}
