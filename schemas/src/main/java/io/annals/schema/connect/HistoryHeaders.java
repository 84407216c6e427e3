package io.annals.schema.connect;

import io.annals.schema.Action;
import java.util.Locale;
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

    private HistoryHeaders() {}

    public static String spell(Action action) {
        return action.name().toLowerCase(Locale.ROOT);
    }

    /** Without the header, nothing may be assumed of the row. */
    public static Action action(@Nullable String header) {
        return "open".equals(header) ? Action.OPEN : "close".equals(header) ? Action.CLOSE : Action.REVISE;
    }
}
