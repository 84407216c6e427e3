package io.annals.schema.connect;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import io.annals.schema.StorableText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads JSON objects that mostly have the same fields in the same order. Checking a name against the last object's is
 * cheaper than reading it, and gives the same list of names again. For many threads.
 */
public final class FieldOrder {
    /** Takes the value at the parser's current token. */
    public interface Values {
        void read(String name) throws IOException;
    }

    private record Known(List<String> names, List<SerializedString> quoted) {}

    private volatile Known known = new Known(List.of(), List.of());

    /** Reads the object at the parser's current token, and returns the names of its fields. */
    public List<String> read(JsonParser json, Values values) throws IOException {
        Known last = known;
        int same = 0;
        for (; same < last.names.size() && json.nextFieldName(last.quoted.get(same)); same++) {
            json.nextToken();
            values.read(last.names.get(same));
        }
        if (same == last.names.size() && json.nextToken() == JsonToken.END_OBJECT) {
            return last.names;
        }
        List<String> names = new ArrayList<>(last.names.subList(0, same));
        for (; json.currentToken() == JsonToken.FIELD_NAME; json.nextToken()) {
            String name = json.currentName();
            names.add(name);
            json.nextToken();
            values.read(name);
        }
        // Jackson cannot quote half of a surrogate pair.
        if (names.stream().allMatch(name -> StorableText.of(name).equals(name))) {
            known = new Known(names, names.stream().map(FieldOrder::quoted).toList());
        }
        return names;
    }

    /** Quotes it at once, since Jackson would do so without a lock. */
    private static SerializedString quoted(String name) {
        SerializedString quoted = new SerializedString(name);
        quoted.asQuotedUTF8();
        return quoted;
    }
}
