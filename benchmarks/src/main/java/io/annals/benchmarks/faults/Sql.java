package io.annals.benchmarks.faults;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Statements that each have a connection of their own, since any server may have been away since the last. */
final class Sql {
    interface Server {
        Connection connect() throws SQLException;
    }

    private Sql() {}

    static void execute(Server server, String... statements) throws SQLException {
        try (Connection connection = server.connect();
                Statement statement = connection.createStatement()) {
            for (String each : statements) {
                statement.execute(each);
            }
        }
    }

    /** The first column of each row. */
    static List<String> texts(Server server, String query) throws SQLException {
        try (Connection connection = server.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            List<String> texts = new ArrayList<>();
            while (rows.next()) {
                texts.add(String.valueOf(rows.getString(1)));
            }
            return texts;
        }
    }

    static String text(Server server, String query) throws SQLException {
        return texts(server, query).get(0);
    }

    static boolean isTrue(Server server, String query) throws SQLException {
        return Set.of("t", "1").contains(text(server, query));
    }
}
