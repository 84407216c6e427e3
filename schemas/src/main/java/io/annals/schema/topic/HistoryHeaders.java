package io.annals.schema.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.schema.Action;
import java.util.Locale;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** The headers of the history topic's records, all UTF-8 text. */
public final class HistoryHeaders {
    /** The version of the record's format. */
    public static final String FORMAT = "annals.format";

    public static final String CURRENT_FORMAT = "1";
    /** An {@link io.annals.schema.Action}, in lower case. */
    public static final String ACTION = "annals.action";
    /** "true" on a change's last record, "false" on those before it. */
    public static final String ENDS_CHANGE = "annals.ends_change";

    /** Kafka's id of the topic, by which a sink tells it from an earlier one of the same name. */
    public static final String TOPIC_ID = "annals.topic_id";

    private HistoryHeaders() {}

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

    /** Without the header, nothing may be assumed of the row. */
    public static Action action(@Nullable String header) {
        return "open".equals(header) ? Action.OPEN : "close".equals(header) ? Action.CLOSE : Action.REVISE;
    }
}
