package io.annals.benchmarks.faults;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A row of annals_incidents. A gap's bounds are null where Annals does not know them. */
record Incident(
        String history,
        String kind,
        Instant at,
        String detail,
        @Nullable Instant from,
        @Nullable Instant to) {
    private static final String ALL =
            "SELECT history, kind, noted_at, detail, source_from, source_to FROM history.annals_incidents ORDER BY noted_at";

    static List<Incident> read(Sql.Server history) throws SQLException {
        try (Connection connection = history.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(ALL)) {
            List<Incident> all = new ArrayList<>();
            while (rows.next()) {
                all.add(new Incident(
                        rows.getString(1),
                        rows.getString(2),
                        requireNonNull(time(rows, 3)),
                        rows.getString(4),
                        time(rows, 5),
                        time(rows, 6)));
            }
            return all;
        }
    }

    private static @Nullable Instant time(ResultSet rows, int column) throws SQLException {
        OffsetDateTime time = rows.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    /** Dead letters have a check of their own, and an amendment is asked for or follows from a change. */
    boolean isExplainedBy(List<Round> rounds) {
        return Set.of("dead_letter", "amendment").contains(kind)
                || rounds.stream().anyMatch(round -> round.explains(kind, at));
    }

    boolean asksToCloseMore() {
        return kind.equals("drift") && detail.contains("--max-fraction");
    }

    /** Whether it tells that rows have been read from the source again, and dated by that reading. */
    boolean tellsOfMend() {
        return Set.of("gap", "schema", "drift").contains(kind)
                || (kind.equals("amendment") && detail.startsWith("reconcile"));
    }
}
