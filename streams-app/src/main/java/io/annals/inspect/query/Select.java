package io.annals.inspect.query;

import io.annals.schema.PgText;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query that is put together piece by piece, each piece with the values that it binds. */
final class Select {
    /** How many rows to fetch at first. The driver sizes each later fetch by the largest row so far. */
    private static final int FIRST_FETCH = 8;

    /** It may run other queries on the connection. */
    interface Reader {
        void read(ResultRow row) throws SQLException;
    }

    private final Connection connection;
    private final StringBuilder sql = new StringBuilder();
    private final List<String> values = new ArrayList<>();

    Select(Connection connection) {
        this.connection = connection;
    }

    /** Values are bound as text, so the piece must cast them. */
    Select add(String piece, Object... bound) {
        sql.append(piece);
        Stream.of(bound).map(PgText::of).forEach(values::add);
        return this;
    }

    Select add(Select subquery) {
        sql.append('(').append(subquery.sql).append(')');
        values.addAll(subquery.values);
        return this;
    }

    long count() throws SQLException {
        return new Select(connection)
                .add("SELECT count(*) FROM ")
                .add(this)
                .add(" counted")
                .list(ResultRow::number)
                .get(0);
    }

    /** Runs the query, and holds only a few of its rows in memory at a time. */
    void each(Reader reader) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql.toString())) {
            for (int i = 0; i < values.size(); i++) {
                // With a type of its own, the server would cast it again for every row.
                statement.setObject(i + 1, values.get(i), Types.OTHER);
            }
            statement.setFetchSize(FIRST_FETCH);
            try (ResultSet rows = statement.executeQuery()) {
                int width = rows.getMetaData().getColumnCount();
                while (rows.next()) {
                    List<@Nullable String> cells = new ArrayList<>(width);
                    while (cells.size() < width) {
                        cells.add(rows.getString(cells.size() + 1));
                    }
                    reader.read(new ResultRow(cells));
                }
            }
        }
    }

    <T> List<T> list(Function<ResultRow, T> reader) throws SQLException {
        List<T> rows = new ArrayList<>();
        each(row -> rows.add(reader.apply(row)));
        return rows;
    }
}
