package io.annals.input.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.schema.connect.JsonSlice;
import java.io.IOException;
import java.util.Arrays;

/**
 * Speeds up files whose every line is a value with its schema. The text before the payload is most of such a line and
 * seldom changes, so it is parsed once, and from then on only compared. For many threads.
 */
final class SchemaStart {
    private static final byte[] OPENING = "{\"schema\":{".getBytes(UTF_8);

    private volatile byte[] known = new byte[0];

    /** Remembers how this text starts, if it has a schema and then a payload. The text must be valid JSON. */
    void learn(byte[] text, int from, int to) throws IOException {
        if (!startsWith(text, from, to, OPENING) || length(text, from, to) > 0) {
            return;
        }
        try (JsonParser json = new JsonSlice(text, from, to).open()) {
            json.nextValue();
            json.skipChildren();
            if ("payload".equals(json.nextFieldName())
                    && json.nextToken() != null
                    && json.currentTokenLocation().getLineNr() == 1) {
                known = Arrays.copyOfRange(
                        text, from, from + (int) json.currentTokenLocation().getByteOffset());
            }
        }
    }

    /** Returns the length of the known start if the text begins with it, and else 0. The start has no line break. */
    int length(byte[] text, int from, int to) {
        byte[] start = known;
        return startsWith(text, from, to, start) ? start.length : 0;
    }

    private static boolean startsWith(byte[] text, int from, int to, byte[] start) {
        return to - from > start.length && Arrays.equals(text, from, from + start.length, start, 0, start.length);
    }
}
