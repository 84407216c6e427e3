package io.annals.history;

import io.annals.schema.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key's whole history as an amendment would have it.
 *
 * @param state null when nothing need be remembered of the key
 */
public record Amended(List<Version> versions, @Nullable KeyState state) {}
