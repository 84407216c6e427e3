package io.annals.testing;

import io.annals.embedded.LocalPostgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** A PostgreSQL server, as its superuser postgres reaches it. */
public record Database(String host, int port, String password) {
    public static Database of(LocalPostgres server) {
        return new Database(server.host(), server.port(), server.password());
    }

    public String url(String database) {
        return "jdbc:postgresql://" + host + ":" + port + "/" + database;
    }

    public Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(url(database), LocalPostgres.USER, password);
    }
}
