package io.annals.benchmarks.faults;

import static java.util.stream.Collectors.joining;

import io.annals.benchmarks.Program;
import io.annals.benchmarks.Shell;
import io.annals.benchmarks.Wait;
import io.annals.embedded.Loopback;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;

/** Two MySQL servers with GTIDs and compressed transactions, of which one follows the other. */
final class MySqlSource implements Source, AutoCloseable {
    static final String USER = "annals";
    static final String DATABASE = "bank";

    private static final String SCHEMA = """
            CREATE TABLE accounts (id integer PRIMARY KEY, stamp bigint NOT NULL, balance decimal(12,2) NOT NULL, effective datetime);
            CREATE TABLE audit (n bigint AUTO_INCREMENT PRIMARY KEY, id integer, stamp bigint, balance decimal(30,2), operation char(1),
                effective datetime, at datetime(6) DEFAULT (sysdate(6)), writer bigint DEFAULT 0, transaction bigint DEFAULT 0)""";

    private static final String NOTE =
            "INSERT INTO audit (id, stamp, balance, operation, writer, transaction) VALUES (%s.id, %1$s.stamp, %1$s.%s, %s, connection_id(), @number);";

    /** MySQL keeps no commit time that SQL can read. But a commit comes after its statements, and before its connection's next. */
    private static final String AUDIT = """
            SELECT concat_ws('\\t', n, id, stamp, balance, operation, IF(operation = 'R', '\\\\N', concat(at, 'Z')),
                             coalesce(concat(next, 'Z'), '\\\\N'), '\\\\N', '\\\\N')
            FROM audit LEFT JOIN (SELECT transaction, lead(min(at)) OVER (PARTITION BY writer ORDER BY transaction) AS next
                                  FROM audit WHERE transaction > 0 GROUP BY writer, transaction) later USING (transaction)""";

    private final String password = UUID.randomUUID().toString().substring(0, 18);
    private final List<Server> servers = new ArrayList<>();
    private volatile int primary;

    private final class Server {
        private final int port = Loopback.freePort(0);
        private final Program program;

        Server(Path folder, int id) throws IOException, InterruptedException {
            String data = "--datadir=" + folder.resolve("mysql-" + id);
            String user = "--user=" + System.getProperty("user.name");
            Shell.run(mysqld(), "--no-defaults", "--initialize-insecure", data, user);
            Path setUp = Files.writeString(
                    folder.resolve("mysql-" + id + ".sql"), """
                    SET sql_log_bin = 0;
                    CREATE DATABASE IF NOT EXISTS %s;
                    CREATE USER IF NOT EXISTS %s@'%s' IDENTIFIED BY '%s';
                    GRANT ALL ON *.* TO %2$s@'%3$s';
                    """.formatted(DATABASE, USER, Loopback.HOST, password));
            program = new Program(
                    new ProcessBuilder(
                            mysqld(),
                            "--no-defaults",
                            data,
                            user,
                            "--init-file=" + setUp,
                            "--bind-address=" + Loopback.HOST,
                            "--port=" + port,
                            "--socket=",
                            "--mysqlx=OFF",
                            "--skip-name-resolve",
                            "--performance-schema=OFF",
                            "--default-time-zone=+00:00",
                            "--server-id=" + id,
                            "--log-bin=binlog-" + id,
                            "--gtid-mode=ON",
                            "--enforce-gtid-consistency=ON",
                            "--binlog-transaction-compression=ON"),
                    folder.resolve("mysql-" + id + ".log"));
        }

        Connection connect() throws SQLException {
            return DriverManager.getConnection(
                    "jdbc:mariadb://%s:%d/%s?allowMultiQueries=true&allowPublicKeyRetrieval=true"
                            .formatted(Loopback.HOST, port, DATABASE),
                    USER,
                    password);
        }

        void start() throws IOException, InterruptedException, TimeoutException {
            program.start();
            Wait.until("MySQL to start", () -> Sql.isTrue(this::connect, "SELECT true"));
        }

        void follow(Server other) throws SQLException {
            Sql.execute(
                    this::connect,
                    ("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s',"
                                    + " SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 1000, GET_SOURCE_PUBLIC_KEY = 1")
                            .formatted(Loopback.HOST, other.port, USER, password),
                    "START REPLICA");
        }
    }

    MySqlSource(Path folder) throws IOException, InterruptedException {
        servers.add(new Server(folder, 1));
        servers.add(new Server(folder, 2));
    }

    /** Debian's mysqld is a link to MariaDB's server. */
    private static String mysqld() {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, "mysqld"))
                .filter(file -> Files.isExecutable(file) && !Files.isSymbolicLink(file))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("MySQL's mysqld is not on the PATH"))
                .toString();
    }

    void start() throws Exception {
        for (Server server : servers) {
            server.start();
        }
        servers.get(1).follow(servers.get(0));
    }

    String password() {
        return password;
    }

    @Override
    public Connection connect() throws SQLException {
        return servers.get(primary).connect();
    }

    @Override
    public int port() {
        return servers.get(primary).port;
    }

    @Override
    public String schema() {
        return SCHEMA;
    }

    @Override
    public List<String> triggers(String balance) {
        String deleted = NOTE.formatted("OLD", balance, "'D'");
        Map<String, String> bodies = Map.of(
                "INSERT",
                NOTE.formatted("NEW", balance, "'I'"),
                "UPDATE",
                "IF NEW.id <> OLD.id THEN " + deleted + " END IF; "
                        + NOTE.formatted("NEW", balance, "IF(NEW.id = OLD.id, 'U', 'I')"),
                "DELETE",
                deleted);
        return bodies.entrySet().stream()
                .flatMap(body -> Stream.of(
                        "DROP TRIGGER IF EXISTS audit_" + body.getKey(),
                        "CREATE TRIGGER audit_%s AFTER %1$s ON accounts FOR EACH ROW BEGIN %s END"
                                .formatted(body.getKey(), body.getValue())))
                .toList();
    }

    @Override
    public String begin(long number) {
        return "SET @number = " + number + "; BEGIN";
    }

    @Override
    public String orUpdate(String balance) {
        return "AS given ON DUPLICATE KEY UPDATE stamp = given.stamp, %s = accounts.%1$s + given.%1$s"
                .formatted(balance);
    }

    @Override
    public String widen(String balance, int digits) {
        return "ALTER TABLE accounts MODIFY %s decimal(%d,2) NOT NULL".formatted(balance, digits);
    }

    @Override
    public String rewrite() {
        return "ALTER TABLE accounts FORCE";
    }

    @Override
    public String audit() throws SQLException {
        return Sql.texts(this::connect, AUDIT).stream().map(row -> row + "\n").collect(joining());
    }

    @Override
    public void kill(Duration down) throws Exception {
        servers.get(primary).program.kill();
        Wait.pause(down);
        servers.get(primary).start();
    }

    @Override
    public void failOver(Lock writers) throws Exception {
        Server former = servers.get(primary);
        Server replica = servers.get(1 - primary);
        writers.lock();
        try {
            String committed = Sql.text(former::connect, "SELECT @@gtid_executed");
            Wait.until(
                    "the replica",
                    () -> Sql.isTrue(replica::connect, "SELECT gtid_subset('" + committed + "', @@gtid_executed)"));
            former.program.kill();
            Sql.execute(replica::connect, "STOP REPLICA", "RESET REPLICA ALL");
            primary = servers.indexOf(replica);
        } finally {
            writers.unlock();
        }
        former.start();
        former.follow(replica);
    }

    @Override
    public void close() {
        servers.forEach(server -> server.program.close());
    }
}
