package io.annals.inspect.passage;

import org.jspecify.annotations.Nullable;

/**
 * A place where two values differ.
 *
 * @param path where in a JSON document it is, such as {@code $.items[2].price}; null in a text
 * @param lead the end of the same text before it
 * @param before null where the path was added
 * @param after null where the path was removed
 * @param trail the start of the same text after it
 */
public record Passage(
        @Nullable String path,
        String lead,
        @Nullable String before,
        @Nullable String after,
        String trail) {}
