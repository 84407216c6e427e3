package io.annals.benchmarks.faults;

import io.annals.benchmarks.Client;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A reader of the history table that looks for what no reader may ever see. */
final class OpenRows implements Client.Step {
    /** A deleted key has an open tombstone. So one of the first keys that has no open row shows half of a change. */
    private static final String LOOK = """
            SELECT count(*) > count(DISTINCT id), count(DISTINCT id) FILTER (WHERE id BETWEEN 1 AND %d) < %1$d
            FROM history.accounts WHERE valid_to IS NULL""";

    private final int firstKeys;
    private final AtomicLong looks = new AtomicLong();
    private final AtomicLong twoOpen = new AtomicLong();
    private final AtomicLong noneOpen = new AtomicLong();

    /** The table must have the keys from 1 to this already. */
    OpenRows(int firstKeys) {
        this.firstKeys = firstKeys;
    }

    @Override
    public Duration run(Connection history) throws SQLException {
        try (Statement statement = history.createStatement();
                ResultSet seen = statement.executeQuery(LOOK.formatted(firstKeys))) {
            seen.next();
            looks.incrementAndGet();
            twoOpen.addAndGet(seen.getBoolean(1) ? 1 : 0);
            noneOpen.addAndGet(seen.getBoolean(2) ? 1 : 0);
        }
        return Duration.ofMillis(500);
    }

    long looks() {
        return looks.get();
    }

    long sawTwoOpenRows() {
        return twoOpen.get();
    }

    long sawNoOpenRow() {
        return noneOpen.get();
    }
}
