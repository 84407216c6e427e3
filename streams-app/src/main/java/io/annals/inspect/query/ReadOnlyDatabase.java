package io.annals.inspect.query;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.base.Problem;
import io.annals.config.Config;
import io.annals.postgres.Pool;
import io.annals.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A few connections that no writer uses, on which every transaction is read-only and time-limited. */
public final class ReadOnlyDatabase implements AutoCloseable {
    public static final Duration TIME_LIMIT = Duration.ofSeconds(10);
    private static final int CONNECTIONS = 4;

    /** Not REPEATABLE READ: a table that is rewritten after the snapshot was taken would look empty. */
    private static final String SETTINGS = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY;
            SET LOCAL TimeZone = 'UTC'; SET LOCAL IntervalStyle = iso_8601; SET LOCAL bytea_output = hex;
            SET LOCAL jit = off; SET LOCAL statement_timeout = %s; SET LOCAL lock_timeout = %s""";

    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    private final @Nullable HikariDataSource pool;

    /** Opens no connection until the first read. */
    public ReadOnlyDatabase(Config.@Nullable Postgres postgres) {
        pool = postgres == null ? null : pool(postgres);
    }

    private static HikariDataSource pool(Config.Postgres postgres) {
        HikariDataSource pool = Pool.of(postgres.url(), postgres.user(), postgres.password(), 0);
        pool.setMaximumPoolSize(CONNECTIONS);
        pool.setIdleTimeout(Duration.ofMinutes(1).toMillis());
        pool.setAutoCommit(false);
        pool.addDataSourceProperty("ApplicationName", "annals reader");
        // No prepared plans, since the best plan depends on the moment that is asked for.
        pool.addDataSourceProperty("prepareThreshold", "0");
        // Large values must not take the heap that the histories run in.
        pool.addDataSourceProperty("maxResultBuffer", "5percent");
        pool.addDataSourceProperty("adaptiveFetch", "true");
        pool.addDataSourceProperty("adaptiveFetchMinimum", "1");
        pool.addDataSourceProperty("adaptiveFetchMaximum", "1000");
        return pool;
    }

    /** Runs the work in one transaction. The time limit is for each of its statements. */
    public <T> T read(Duration limit, Work<T> work) {
        if (pool == null) {
            throw Unanswered.noTable("the config has no postgres block, so there is no table to read."
                    + " Add one, with the database that holds the history");
        }
        try (Connection connection = pool.getConnection()) {
            connection.setNetworkTimeout(
                    Runnable::run, (int) limit.plusSeconds(5).toMillis());
            Sql.execute(connection, SETTINGS.formatted(limit.toMillis(), limit.toMillis() / 2));
            return work.run(connection);
        } catch (SQLException failure) {
            throw explain(failure, limit);
        }
    }

    private static RuntimeException explain(SQLException failure, Duration limit) {
        String state = requireNonNullElse(failure.getSQLState(), "");
        String said = Problem.describe(failure);
        if (state.equals("57014")) {
            return Unanswered.tooLarge("the query passed its limit of " + limit.toSeconds()
                    + " s. Ask for less, or query the table with SQL");
        } else if (said.contains("maxResultBuffer")) {
            return Unanswered.tooLarge(
                    "these rows are too large to hold in memory. Ask for fewer, or query the table with SQL");
        } else if (state.startsWith("22")) {
            return Problem.usage("PostgreSQL cannot take a value that was given: " + said);
        } else if (state.equals("55P03")) {
            return Unanswered.unavailable("the table is locked, as it is while its columns change. Try again");
        } else if (failure instanceof SQLTransientConnectionException && failure.getCause() == null) {
            return Unanswered.unavailable("PostgreSQL is slow to answer, or all " + CONNECTIONS
                    + " reading connections are in use. Try again");
        } else if (state.startsWith("08") || state.startsWith("57P")) {
            return Unanswered.unavailable(
                    "the database that holds the history does not answer, so nothing can be shown until it is back");
        }
        return Unanswered.unavailable("PostgreSQL cannot be read: " + said);
    }

    @Override
    public void close() {
        if (pool != null) {
            pool.close();
        }
    }
}
