package io.annals.source.capture;

import io.annals.base.Problem;
import io.annals.config.Connector;
import io.annals.input.debezium.BinlogFile;
import io.annals.postgres.Sql;
import io.annals.schema.Times;
import io.annals.source.catalog.SeenTable;
import io.annals.source.catalog.SourceTable;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/** A connection to a MySQL or MariaDB source, with capture's queries. None of them changes the source. */
final class BinlogSource implements AutoCloseable {
    /** A position is the number of a binary log's file, and an offset in it of so many bits. */
    private static final int OFFSET_BITS = 36;

    private static final int SYNTAX_ERROR = 1064;
    private static final Map<String, String> HARMFUL_SETTINGS = Map.of(
            "binlog_row_value_options=PARTIAL_JSON",
            "skips updates of JSON columns. Run SET PERSIST binlog_row_value_options = '', and have applications connect again",
            "log_bin_compress=ON",
            "skips every large change. Run SET GLOBAL log_bin_compress = OFF, and set it in the server's options",
            "binlog_legacy_event_pos=OFF",
            "does not know its place within a transaction. Run SET GLOBAL binlog_legacy_event_pos = ON, and set it in the server's options");

    private final Connection connection;

    BinlogSource(Map<String, String> given, Connector connector) throws SQLException {
        String url = connector.url(given);
        boolean isMySql = connector == Connector.MYSQL;
        if (isMySql
                && DriverManager.drivers()
                        .noneMatch(driver -> driver.getClass().getName().startsWith("com.mysql."))) {
            throw Problem.usage(
                    "capture from MySQL needs MySQL Connector/J, which is under the GPL and so not included. Download it, and set ANNALS_CLASSPATH to its jar");
        }
        Properties properties = Connector.driverProperties(given);
        Optional.ofNullable(given.get("database.ssl.mode")).ifPresent(mode -> properties.put("sslMode", mode));
        for (String store : List.of("trust", "key")) {
            String file = given.get("database.ssl." + store + "store");
            if (file != null) {
                // The two drivers have different names for the same settings.
                String name =
                        isMySql ? (store.equals("key") ? "client" : store) + "CertificateKeyStore" : store + "Store";
                properties.put(isMySql ? name + "Url" : name, isMySql ? "file:" + file : file);
                properties.put(name + "Password", given.getOrDefault("database.ssl." + store + "store.password", ""));
            }
        }
        connection = DriverManager.getConnection(url, properties);
    }

    void checkServer() throws SQLException {
        if (!Sql.isTrue(
                connection,
                "SELECT @@global.log_bin AND @@global.binlog_format = 'ROW' AND @@global.binlog_row_image = 'FULL'")) {
            throw Problem.stop(
                    "the source does not log whole rows. Start it with log_bin, binlog_format=ROW and binlog_row_image=FULL");
        }
        // MySQL and MariaDB each have only some of these variables.
        List<String> refusals = Sql.query(
                        connection,
                        row -> refusal(row.getString(1), row.getString(2)),
                        "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_row_value_options', 'log_bin_compress', 'binlog_legacy_event_pos')")
                .stream()
                .flatMap(Optional::stream)
                .toList();
        if (!refusals.isEmpty()) {
            throw Problem.stop(String.join(". ", refusals));
        }
    }

    /** Returns why capture cannot work under this value of a server's variable, with the remedy, if it cannot. */
    static Optional<String> refusal(String variable, String value) {
        String setting = variable + "=" + value;
        return Optional.ofNullable(HARMFUL_SETTINGS.get(setting))
                .map(harm -> "the source has " + setting + ", under which Debezium " + harm);
    }

    /** Tries to take a lock until this is closed. Waits 10 s, since its holder may have just died. */
    boolean lock(String name) throws SQLException {
        return Sql.isTrue(connection, "SELECT GET_LOCK(?, 10)", "annals " + name);
    }

    String serverId() throws SQLException {
        return Sql.texts(connection, "SELECT @@global.server_id").get(0);
    }

    /** MariaDB has no such setting, and always has them. */
    boolean hasGtids() throws SQLException {
        return Sql.query(connection, row -> row.getString(2), "SHOW GLOBAL VARIABLES LIKE 'gtid_mode'").stream()
                .allMatch("ON"::equals);
    }

    /** Whether the server turns the names of tables into lower case, however a statement writes them. */
    boolean storesLowerCase() throws SQLException {
        return Sql.isTrue(connection, "SELECT @@lower_case_table_names = 1");
    }

    List<SourceTable> tables() throws SQLException {
        return Sql.query(connection, row -> new SourceTable(row.getString(1), row.getString(2)), """
                SELECT table_schema, table_name FROM information_schema.tables
                WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('mysql', 'sys', 'performance_schema')
                ORDER BY 1, 2""");
    }

    /** Returns the table as it is now. Its columns are numbered in their order. */
    SeenTable read(SourceTable table, String identity) throws SQLException {
        List<SeenTable.Column> columns = Sql.query(
                connection,
                row -> new SeenTable.Column(row.getInt(1), row.getString(2), "", true, true, "", List.of()),
                "SELECT ordinal_position, column_name FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY 1",
                table.schema(),
                table.name());
        return new SeenTable(table, identity, columns, columns.size(), List.of(), null);
    }

    /** As {@link #read}, with the primary key, and with the types under PostgreSQL's names where those differ. */
    SeenTable definition(SourceTable table) throws SQLException {
        String where = " WHERE table_schema = ? AND table_name = ?";
        List<SeenTable.Column> columns = Sql.query(
                connection,
                row -> new SeenTable.Column(
                        row.getInt(1), row.getString(2), row.getString(3), true, true, "", List.of()),
                "SELECT ordinal_position, column_name, CASE data_type WHEN 'datetime' THEN 'timestamp' WHEN 'timestamp' THEN 'timestamptz' WHEN 'time' THEN 'interval' WHEN 'tinyint' THEN 'smallint' ELSE data_type END FROM information_schema.columns"
                        + where + " ORDER BY 1",
                table.schema(),
                table.name());
        return new SeenTable(
                table,
                "",
                columns,
                columns.size(),
                Sql.texts(
                        connection,
                        "SELECT column_name FROM information_schema.statistics" + where
                                + " AND index_name = 'PRIMARY' ORDER BY seq_in_index",
                        table.schema(),
                        table.name()),
                null);
    }

    /** Returns the columns that Debezium can take for the table's key: those of its primary key or its unique indexes. */
    List<String> key(SourceTable table) throws SQLException {
        return Sql.texts(
                connection,
                "SELECT DISTINCT column_name FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND non_unique = 0 AND column_name IS NOT NULL",
                table.schema(),
                table.name());
    }

    long statistic(String column, SourceTable table) throws SQLException {
        return Sql.query(
                        connection,
                        row -> row.getLong(1),
                        "SELECT coalesce(sum(" + column
                                + "), 0) FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                        table.schema(),
                        table.name())
                .get(0);
    }

    static long position(String file, long offset) {
        return BinlogFile.number(file)
                                .orElseThrow(() -> Problem.stop(
                                        "the name of the source's binary log, " + file + ", has no number at its end"))
                        << OFFSET_BITS
                | offset;
    }

    /** Returns the start of the file before the one that this position is in. */
    static long startOfFileBefore(long position) {
        return ((position >> OFFSET_BITS) - 1) << OFFSET_BITS;
    }

    /** Returns the server's time, and then the end of its log. */
    Watch.Moment now() throws SQLException {
        Instant time = Sql.query(
                        connection,
                        row -> Times.ofMicros(row.getLong(1)),
                        "SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)")
                .get(0);
        return new Watch.Moment(time, end());
    }

    /** Returns the end of the binary log, which is past every commit so far. */
    long end() throws SQLException {
        Sql.RowReader<Long> position = row -> position(row.getString(1), row.getLong(2));
        try {
            return Sql.query(connection, position, "SHOW MASTER STATUS").get(0);
        } catch (SQLException failure) {
            if (failure.getErrorCode() != SYNTAX_ERROR) {
                throw failure;
            }
            // MySQL 8.4 renamed the statement.
            return Sql.query(connection, position, "SHOW BINARY LOG STATUS").get(0);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
