package io.annals.benchmarks.faults;

import io.annals.benchmarks.Client;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A reader that notes what annals_status calls complete, to see in the end whether the table had all of that at the time. */
final class Claims implements Client.Step {
    /** The rows that only a change can add and that nothing removes. Commit times are not quite in the log's order, hence the second. */
    private static final String ROWS = " FROM history.accounts WHERE id > " + Accounts.WITH_PAST
            + " AND kafka_offset IS NOT NULL AND operation <> 'R'";

    private static final String LOOK =
            "SELECT extract(epoch FROM complete_through)::float8 - 1, (SELECT count(*)" + ROWS
                    + " AND extract(epoch FROM committed_at)::float8 < extract(epoch FROM complete_through)::float8 - 1)"
                    + " FROM history.annals_status WHERE history = 'accounts' AND complete_through IS NOT NULL";

    /** The fewest rows that were seen before each time. */
    private final Map<Double, Long> seen = new ConcurrentHashMap<>();

    @Override
    public Duration run(Connection history) throws SQLException {
        try (Statement statement = history.createStatement();
                ResultSet claim = statement.executeQuery(LOOK)) {
            if (claim.next()) {
                seen.merge(claim.getDouble(1), claim.getLong(2), Math::min);
            }
        }
        return Duration.ofSeconds(3);
    }

    long count() {
        return seen.size();
    }

    /** How many of the times had rows before them still to come. */
    long tooEarly(Sql.Server history) throws SQLException {
        double[] times = Sql.texts(history, "SELECT extract(epoch FROM committed_at)::float8" + ROWS).stream()
                .mapToDouble(Double::parseDouble)
                .toArray();
        return seen.entrySet().stream()
                .filter(claim -> Arrays.stream(times)
                                .filter(time -> time < claim.getKey())
                                .count()
                        > claim.getValue())
                .count();
    }
}
