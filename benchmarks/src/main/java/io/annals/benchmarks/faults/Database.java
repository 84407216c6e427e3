package io.annals.benchmarks.faults;

import io.annals.benchmarks.Shell;
import io.annals.benchmarks.Wait;
import io.annals.embedded.LocalPostgres;
import io.annals.embedded.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** A PostgreSQL server, and what can befall it. */
final class Database implements AutoCloseable {
    private final LocalPostgres server;
    private final Path data;
    private final Path backup;
    private String password;
    private boolean closed;

    Database(LocalPostgres server) {
        this.server = server;
        password = server.password();
        data = server.dataFolder();
        backup = data.resolveSibling("backup");
    }

    int port() {
        return server.port();
    }

    String password() {
        return password;
    }

    static String url(int port) {
        return "jdbc:postgresql://" + Loopback.HOST + ":" + port + "/postgres";
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(url(port()), LocalPostgres.USER, password);
    }

    /** Takes settings such as {@code max_wal_size = '64MB'}, and restarts with them. */
    void configure(String... settings) throws SQLException, IOException, InterruptedException, TimeoutException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            for (String setting : settings) {
                statement.execute("ALTER SYSTEM SET " + setting);
            }
        }
        stop();
        start();
    }

    /** Returns once it answers. It may still be up, or be on its way down by itself. */
    void start() throws InterruptedException, TimeoutException {
        Wait.until("PostgreSQL to start", () -> {
            launchIfDown();
            try (Connection connection = connect()) {
                return connection.isValid(5);
            }
        });
    }

    private synchronized void launchIfDown() throws IOException {
        if (!closed && postmaster().isEmpty()) {
            server.resume();
        }
    }

    /** A fast shutdown, as for maintenance. */
    void stop() throws IOException, InterruptedException, TimeoutException {
        Shell.signal(postmaster().orElseThrow(), "INT");
        Wait.until("PostgreSQL to stop", () -> postmaster().isEmpty());
    }

    /** SIGKILL to all of its processes. */
    void kill() throws IOException, InterruptedException, TimeoutException {
        ProcessHandle postmaster = postmaster().orElseThrow();
        // Stopped first, so that it neither starts more children nor tidies up after them.
        Shell.signal(postmaster, "STOP");
        List<ProcessHandle> all =
                Stream.concat(postmaster.descendants(), Stream.of(postmaster)).toList();
        all.forEach(ProcessHandle::destroyForcibly);
        Wait.until("PostgreSQL to die", () -> all.stream().noneMatch(Database::isRunning));
        Files.delete(data.resolve("postmaster.pid"));
    }

    /** SIGKILL, and a start after that long. */
    void kill(Duration down) throws IOException, InterruptedException, TimeoutException {
        kill();
        Wait.pause(down);
        start();
    }

    /** Gives up what it has, and becomes a replica of the other. */
    void follow(Database primary) throws IOException, InterruptedException, TimeoutException {
        Path backUp = Path.of(postmaster().orElseThrow().info().command().orElseThrow())
                .resolveSibling("pg_basebackup");
        server.pause();
        PathUtils.deleteDirectory(data);
        password = primary.password;
        Shell.run(
                backUp.toString(),
                "--pgdata",
                data.toString(),
                "--write-recovery-conf",
                "--checkpoint=fast",
                "--no-sync",
                "--dbname",
                "host=%s port=%d user=%s password=%s"
                        .formatted(Loopback.HOST, primary.port(), LocalPostgres.USER, password));
        Files.writeString(data.resolve("postgresql.conf"), "port = " + port() + "\n", StandardOpenOption.APPEND);
        Shell.run("chown", "-R", "--reference", primary.data.toString(), data.toString());
        start();
    }

    private Optional<ProcessHandle> postmaster() throws IOException {
        Path file = data.resolve("postmaster.pid");
        return Files.exists(file)
                ? Files.readAllLines(file).stream()
                        .findFirst()
                        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)))
                        .filter(Database::isRunning)
                : Optional.empty();
    }

    /** In a container, nobody may reap an orphan, which then counts as alive but has no program. */
    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    /** A copy of its files, as a snapshot of its disk would be. */
    void backUp() throws IOException, InterruptedException, TimeoutException {
        server.pause();
        Shell.run("cp", "-a", data.toString(), backup.toString());
        start();
    }

    /** Goes back to the backup. What it had until now is the next backup, so that no row escapes the checker. */
    void restore() throws IOException, InterruptedException, TimeoutException {
        server.pause();
        Path newer = Files.move(data, data.resolveSibling("newer"));
        Files.move(backup, data);
        Files.move(newer, backup);
        start();
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        server.close();
    }
}
