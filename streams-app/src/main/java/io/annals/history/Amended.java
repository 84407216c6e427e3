package io.annals.history;

import io.annals.schema.Version;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A key's whole history, as it is or as an amendment would have it.
 *
 * @param state null when nothing need be remembered of the key
 */
public record Amended(List<Version> versions, @Nullable KeyState state, Map<Slot, Held> held) {
    Amended(List<Version> versions, @Nullable KeyState state) {
        this(versions, state, Map.of());
    }
}
