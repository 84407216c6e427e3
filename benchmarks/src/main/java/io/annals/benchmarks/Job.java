package io.annals.benchmarks;

import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicSpec;
import io.annals.postgres.Sql;
import io.annals.postgres.TableName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.jspecify.annotations.Nullable;

/** One {@code annals run} with one history, on its shipped defaults, to which changes are fed in rounds. */
final class Job implements AutoCloseable {
    private static final int PARTITIONS = 4;
    private static final Duration POLL = Duration.ofMillis(25);

    /** The live entries of a history's key store. */
    record State(long entries, long bytes) {}

    private final Cluster cluster;
    private final String name;
    private final Topic input;
    private final KafkaProducer<byte[], byte[]> producer;
    private final @Nullable Connection table;
    private final Path log;
    private final Process process;
    private final Orders orders = new Orders();
    private long fed;

    /** @param loadsTable false to measure the topology alone */
    Job(Stage stage, String name, String settings, boolean loadsTable) throws IOException, SQLException {
        this.name = name;
        cluster = stage.cluster();
        input = cluster.ensure(List.of(TopicSpec.log(name + ".in", PARTITIONS, 1 << 20, null)))
                .get(0);
        producer = cluster.clients().transactionalProducer(name + "-feed", Duration.ofMinutes(10));
        table = loadsTable ? stage.postgres().connect("postgres") : null;
        String postgres = "postgres: {url: '" + stage.postgres().url("postgres") + "', user: postgres, password: '"
                + stage.postgres().password() + "'}\n";
        Path config = Files.writeString(
                stage.folder().resolve(name + ".yml"),
                "name: " + name + "\ndata_dir: " + name + "\nkafka: {bootstrap.servers: '"
                        + cluster.clients().address() + "'}\n" + (loadsTable ? postgres : "")
                        + "histories: [{name: orders, topic: " + input.name() + ", config: {schema: " + name + ", "
                        + settings + "}}]\n");
        log = stage.folder().resolve(name + ".log");
        process = new ProcessBuilder(System.getProperty("annals.program"), "run", "-c", config.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Returns the seconds from when the changes can be read, which is all at once, until all are applied. */
    double feed(Stream<Orders.Change> changes) throws IOException, SQLException {
        producer.beginTransaction();
        changes.forEach(change -> {
            // A failure fails the commit.
            Future<?> unused = producer.send(orders.record(input.name(), change));
            fed++;
        });
        producer.flush();
        Map<Integer, Long> ends = cluster.ends(input);
        long start = System.nanoTime();
        producer.commitTransaction();
        while (!hasRead(ends) || (table != null && !isLoaded(table))) {
            if (!process.isAlive()) {
                throw new IOException(name + " has stopped: " + Files.readString(log));
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private boolean hasRead(Map<Integer, Long> ends) {
        Map<Integer, OffsetAndMetadata> read = cluster.committed(name + ".orders", input);
        return ends.entrySet().stream()
                .allMatch(end -> read.getOrDefault(end.getKey(), new OffsetAndMetadata(0))
                                .offset()
                        >= end.getValue());
    }

    /** Each partition ends in its last transaction's marker, which is no record. */
    private boolean isLoaded(Connection database) throws SQLException {
        Topic output = cluster.find(name + ".history.orders").orElseThrow();
        Map<Integer, Long> ends = cluster.ends(output);
        return new TableName(name, "annals_offsets").exists(database)
                && Sql.isTrue(
                        database,
                        "SELECT sum(next_offset) >= ? FROM " + name + ".annals_offsets",
                        ends.values().stream()
                                .mapToLong(end -> Math.max(0, end - 1))
                                .sum());
    }

    /** A wrong history would make the figures worthless. */
    void verify() throws SQLException {
        if (table != null
                && !Sql.isTrue(
                        table,
                        "SELECT count(*) = ? AND bool_and(valid_to IS NOT DISTINCT FROM next) FROM (SELECT valid_to, lead(valid_from) OVER (PARTITION BY id ORDER BY valid_from, version_seq) AS next FROM "
                                + name + ".orders) versions",
                        fed)) {
            throw new IllegalStateException(name + " does not have one version for each change, end to end");
        }
    }

    State state() {
        Map<ByteBuffer, Integer> sizes = new HashMap<>();
        cluster.readAll(
                cluster.find(name + ".orders-keys-changelog").orElseThrow(),
                entry -> sizes.compute(
                        ByteBuffer.wrap(entry.key()),
                        (key, old) -> entry.value() == null ? null : entry.key().length + entry.value().length));
        return new State(
                sizes.size(),
                sizes.values().stream().mapToLong(Integer::longValue).sum());
    }

    @Override
    public void close() throws SQLException {
        process.destroy();
        process.onExit().join();
        producer.close();
        if (table != null) {
            table.close();
        }
    }
}
