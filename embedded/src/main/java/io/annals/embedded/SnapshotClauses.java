package io.annals.embedded;

import io.debezium.snapshot.spi.SnapshotQuery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Ends the queries of a snapshot with clauses of ours. Debezium's own overrides replace the whole query, and would read
 * the columns that are to stay unread. Debezium makes one by reflection.
 */
public final class SnapshotClauses implements SnapshotQuery {
    private static final String NAME = "annals";
    private static final String CLAUSE = "annals.snapshot.clause.";

    private Map<String, ?> settings = Map.of();

    /** Returns the connector's settings for these clauses, which are by the tables' quoted names. */
    public static Map<String, String> settings(Map<String, String> clauses) {
        Map<String, String> settings =
                new HashMap<>(Map.of("snapshot.query.mode", "custom", "snapshot.query.mode.custom.name", NAME));
        clauses.forEach((table, clause) -> settings.put(CLAUSE + table, clause));
        return settings;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public void configure(Map<String, ?> given) {
        settings = given;
    }

    @Override
    public Optional<String> snapshotQuery(String table, List<String> columns) {
        Object clause = settings.get(CLAUSE + table);
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of("SELECT " + String.join(",", columns) + " FROM " + table
                        + (clause == null ? "" : " " + clause));
    }
}
