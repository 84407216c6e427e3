package io.annals.run;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.config.Config;

/** The connections that all writers of a process share. */
final class Database {
    private Database() {}

    /** Connects only when asked, so that it can start while the database is down. */
    static HikariDataSource pool(Config.Postgres postgres, int writers) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(postgres.url());
        pool.setUsername(postgres.user());
        pool.setPassword(postgres.password());
        pool.addDataSourceProperty("ApplicationName", "annals");
        pool.addDataSourceProperty("tcpKeepAlive", "true");

        pool.setMaximumPoolSize(Math.min(writers + 1, 8));
        pool.setMinimumIdle(0);
        pool.setInitializationFailTimeout(-1);
        pool.setConnectionTimeout(3000);
        return pool;
    }
}
