package io.annals.benchmarks;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one schema's values as a Connect converter would, several times as fast. A struct is a list of its fields' values. */
interface Encoding {
    byte[] bytes(List<@Nullable Object> struct) throws IOException;
}
