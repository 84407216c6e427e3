package io.annals.postgres;

import io.annals.schema.Names;
import java.sql.Connection;
import java.sql.SQLException;

public record TableName(String schema, String name) {
    public String sql() {
        return Sql.name(schema) + "." + Sql.name(name);
    }

    /** An object beside the table, named after it. */
    TableName beside(String suffix) {
        return new TableName(schema, Names.fit(name, suffix));
    }

    boolean exists(Connection connection) throws SQLException {
        return Sql.isTrue(connection, "SELECT to_regclass(?) IS NOT NULL", sql());
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
