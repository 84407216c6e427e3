package io.annals.schema;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a bitemporal history showed a version: over {@code [from, to)}.
 *
 * @param to null while it still does
 */
public record Recorded(Instant from, @Nullable Instant to) {}
