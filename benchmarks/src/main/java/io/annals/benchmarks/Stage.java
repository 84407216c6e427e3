package io.annals.benchmarks;

import io.annals.embedded.EmbeddedBroker;
import io.annals.embedded.LocalPostgres;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import io.annals.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;
import org.apache.kafka.clients.admin.Admin;

/** A broker and a database, both with fsync on, and a folder. Closing it removes all three. */
final class Stage implements AutoCloseable {
    static final int PARTITIONS = 4;

    private final Path folder = Files.createTempDirectory("annals-benchmark-");
    private final EmbeddedBroker broker;
    private final LocalPostgres postgres = LocalPostgres.start();
    private final Cluster cluster;

    Stage() throws IOException, SQLException {
        this(Map.of());
    }

    Stage(Map<String, String> brokerSettings) throws IOException, SQLException {
        broker = EmbeddedBroker.start(folder.resolve("kafka"), settings -> settings.putAll(brokerSettings));
        cluster = new Cluster(new Clients(Map.of("bootstrap.servers", broker.address()), 1 << 20), true);
        tune(postgres, "replica");
    }

    /** PostgreSQL's own defaults are for a much smaller machine. */
    static void tune(LocalPostgres server, String walLevel) throws IOException, SQLException {
        try (Connection connection = server.connect("postgres")) {
            for (String setting :
                    List.of("shared_buffers = '2GB'", "max_wal_size = '16GB'", "wal_level = " + walLevel)) {
                Sql.execute(connection, "ALTER SYSTEM SET " + setting);
            }
        }
        server.pause();
        server.resume();
    }

    Path folder() {
        return folder;
    }

    LocalPostgres postgres() {
        return postgres;
    }

    Cluster cluster() {
        return cluster;
    }

    Connection connect() throws SQLException {
        return postgres.connect("postgres");
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = connect()) {
            Sql.execute(connection, sql);
        }
    }

    Topic changeTopic(String name) {
        return cluster.maker()
                .ensure(List.of(TopicSpec.log(name, PARTITIONS, 1 << 20, null)))
                .get(0);
    }

    /** The start of an annals.yml. */
    String config(String name, boolean loadsTable) {
        return "name: " + name + "\nkafka: {bootstrap.servers: '" + broker.address() + "'}\n"
                + (loadsTable
                        ? "postgres: {url: '" + postgres.url("postgres") + "', user: postgres, password: '"
                                + postgres.password() + "'}\n"
                        : "");
    }

    /** The released {@code annals run}, on its shipped defaults. */
    Program annals(String name, String config) throws IOException {
        Path file = Files.writeString(folder.resolve(name + ".yml"), config + "data_dir: " + name + "\n");
        return start(name, Program.annals(file, ""));
    }

    Program start(String name, ProcessBuilder command) throws IOException {
        Program program = new Program(command, folder.resolve(name + ".log"));
        program.start();
        return program;
    }

    /** Removes a contender's topics and schema, whose compaction and vacuum would slow the next. */
    void clear(String name) throws SQLException {
        execute("DROP SCHEMA IF EXISTS " + Sql.name(name) + " CASCADE");
        try (Admin admin = cluster.clients().admin()) {
            admin.deleteTopics(cluster.topics().names().stream()
                            .filter(topic -> topic.startsWith(name + "."))
                            .toList())
                    .all()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
    }

    @Override
    public void close() throws IOException {
        ProcessHandle.current().children().forEach(child -> {
            child.destroyForcibly();
            child.onExit().join();
        });
        cluster.close();
        broker.close();
        postgres.close();
        PathUtils.deleteDirectory(folder);
    }
}
