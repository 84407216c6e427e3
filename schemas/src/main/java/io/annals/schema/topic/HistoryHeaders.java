package io.annals.schema.topic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.annals.schema.table.Action;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** The headers of the history topic's records, all UTF-8 text. */
public final class HistoryHeaders {
    /** The version of the record's format. */
    public static final String FORMAT = "annals.format";

    public static final String CURRENT_FORMAT = "1";
    /** An {@link io.annals.schema.table.Action}, in lower case. */
    public static final String ACTION = "annals.action";
    /** "true" on a change's last record, "false" on those before it. */
    public static final String ENDS_CHANGE = "annals.ends_change";

    /** Kafka's id of the topic, by which a sink tells it from an earlier one of the same name. */
    public static final String TOPIC_ID = "annals.topic_id";

    /** The action of a record that repeats another, in the partition that has the earlier records of its version. */
    public static final String ECHO = "echo";

    /** The number of a marker's amendment; the next header has its partition count. The action is "begin" or "end". */
    private static final String AMENDMENT = "annals.amendment";

    private static final String PARTITIONS = "annals.partitions";

    private static final Header KNOWN_FORMAT = header(FORMAT, CURRENT_FORMAT);
    private static final Header ENDS = header(ENDS_CHANGE, "true");
    private static final Header GOES_ON = header(ENDS_CHANGE, "false");

    private static final Map<Action, Header> ACTIONS =
            Arrays.stream(Action.values()).collect(toMap(action -> action, action -> header(ACTION, spell(action))));

    private HistoryHeaders() {}

    public static Headers of(String topicId, String action, boolean endsChange) {
        return of(header(TOPIC_ID, topicId), header(ACTION, action), endsChange);
    }

    /** For a sender of many records, which makes the topic's and the action's header only once. */
    public static Headers of(Header topicId, Header action, boolean endsChange) {
        return new RecordHeaders(new Header[] {KNOWN_FORMAT, topicId, action, endsChange ? ENDS : GOES_ON});
    }

    public static Headers of(String topicId, Marker marker) {
        return of(topicId, marker.begins() ? "begin" : "end", true)
                .add(header(AMENDMENT, Integer.toString(marker.amendment())))
                .add(header(PARTITIONS, Integer.toString(marker.partitions())));
    }

    static @Nullable Marker marker(Headers headers) {
        String amendment = text(headers, AMENDMENT);
        return amendment == null
                ? null
                : new Marker(
                        Integer.parseInt(amendment),
                        "begin".equals(text(headers, ACTION)),
                        Integer.parseInt(String.valueOf(text(headers, PARTITIONS))));
    }

    public static Header header(Action action) {
        return requireNonNull(ACTIONS.get(action));
    }

    public static Header header(String name, String value) {
        return new RecordHeader(name, value.getBytes(UTF_8));
    }

    public static @Nullable String text(Headers headers, String name) {
        Header header = headers.lastHeader(name);
        return header == null || header.value() == null ? null : new String(header.value(), UTF_8);
    }

    public static String spell(Action action) {
        return action.name().toLowerCase(Locale.ROOT);
    }

    /** Reads the action header. Any other value, or none, counts as REVISE, which assumes nothing about the row. */
    public static Action action(@Nullable String header) {
        return switch (String.valueOf(header)) {
            case "open" -> Action.OPEN;
            case "close" -> Action.CLOSE;
            case "rename" -> Action.RENAME;
            case "prune" -> Action.PRUNE;
            case "erase" -> Action.ERASE;
            default -> Action.REVISE;
        };
    }
}
