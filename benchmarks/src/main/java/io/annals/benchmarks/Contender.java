package io.annals.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.kafka.Cluster;
import io.annals.postgres.Catalog;
import io.annals.postgres.Sql;
import io.annals.schema.Times;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Running programs that keep a history, to which changes are fed in rounds. A round is timed from the commit that makes
 * all of its changes readable at once. Every name that a contender has starts with its own.
 */
final class Contender implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration LONGEST_ROUND = Duration.ofMinutes(15);

    /** A round may take this long, and a millisecond for each change. A Connect task that fails leaves its worker running. */
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private static final int FEWEST_WARM_UPS = 5;
    private static final int MOST_WARM_UPS = 16;
    private static final double STEADY = 0.95;

    /** The two halves of one round. */
    record Halves(Usage topology, Usage writer) {}

    private final Stage stage;
    private final Cluster cluster;
    private final String name;
    private final Events events;
    private final Program topology;
    private final @Nullable Program writer;
    private final Producer<byte[], byte[]> producer;
    private final Connection database;
    private final Map<Integer, Change> lastOfPartition = new HashMap<>();
    private int rounds;
    private long sent;

    /** @param writer the program that loads the table, if any */
    Contender(Stage stage, String name, Events events, Program topology, @Nullable Program writer) throws SQLException {
        this.stage = stage;
        this.name = name;
        this.events = events;
        this.topology = topology;
        this.writer = writer;
        cluster = stage.cluster();
        producer =
                cluster.clients().transactional(name + "-feed", LONGEST_ROUND).producer();
        database = stage.connect();
    }

    /** @param settings the history's, in YAML's flow style */
    static Contender annals(Stage stage, String name, String config, String settings, Events events)
            throws IOException, SQLException {
        Program program = stage.annals(
                name,
                config + "histories: [{name: orders, topic: " + events.topic().name() + ", config: {schema: " + name
                        + ", " + settings + "}}]\n");
        return new Contender(stage, name, events, program, config.contains("postgres:") ? program : null);
    }

    /** From JSON to the table, with nothing set. */
    static Contender annals(Stage stage, String name, int columns) throws IOException, SQLException {
        return annals(
                stage, name, stage.config(name, true), "", new Events(stage.changeTopic(input(name)), columns, null));
    }

    static String input(String name) {
        return name + ".in";
    }

    static String group(String name) {
        return name + ".orders";
    }

    static String output(String name) {
        return name + ".history.orders";
    }

    TableName table() {
        return new TableName(name, "orders");
    }

    Events events() {
        return events;
    }

    /** The number of the last round of a workload. */
    int round() {
        return rounds;
    }

    /** The workload's changes, to keys that no round has had. */
    Stream<Change> next(Workload workload) {
        return workload.round(++rounds);
    }

    /** Feeds small rounds until the JVMs have compiled: the last two are then no faster than the two before. */
    void warmUp(Workload workload) throws Exception {
        feed(next(Workload.of(1000).withColumns(workload.columns())));
        Workload small = Workload.of(Math.min(workload.changes() / 2, 400_000 / workload.columns()))
                .withColumns(workload.columns());
        List<Double> costs = new ArrayList<>();
        while (costs.size() < MOST_WARM_UPS && !isSteady(costs)) {
            costs.add(feed(next(small)).machineCpuSeconds());
        }
        Progress.say(name + ", CPU seconds of its warm-up rounds: "
                + costs.stream().map(cost -> Math.round(10 * cost) / 10.0).toList());
    }

    private static boolean isSteady(List<Double> costs) {
        int count = costs.size();
        return count >= FEWEST_WARM_UPS
                && costs.get(count - 1) + costs.get(count - 2)
                        >= STEADY * (costs.get(count - 3) + costs.get(count - 4));
    }

    /** Until all changes are in the table, or without a writer in the topic. */
    Usage feed(Stream<Change> changes) throws Exception {
        Map<Integer, Long> ends = send(changes);
        return Usage.of(
                Stream.concat(Stream.of(topology), Stream.ofNullable(writer))
                        .distinct()
                        .map(Program::handle)
                        .toList(),
                () -> {
                    producer.commitTransaction();
                    await(writer == null ? () -> hasRead(ends) : this::isLoaded);
                });
    }

    /** An open transaction in the history topic holds the writer back until the topology is done. */
    Halves feedInHalves(Stream<Change> changes) throws Exception {
        Map<Integer, Long> ends = send(changes);
        try (Producer<byte[], byte[]> gate =
                cluster.clients().transactional(name + "-gate", LONGEST_ROUND).producer()) {
            gate.beginTransaction();
            for (int partition = 0; partition < Stage.PARTITIONS; partition++) {
                gate.send(new ProducerRecord<>(output(name), partition, new byte[1], null))
                        .get();
            }
            Usage toTopic = Usage.of(List.of(topology.handle()), () -> {
                producer.commitTransaction();
                await(() -> hasRead(ends));
            });
            return new Halves(toTopic, Usage.of(List.of(requireNonNull(writer).handle()), () -> {
                gate.abortTransaction();
                await(this::isLoaded);
            }));
        }
    }

    /** Leaves the transaction open, and returns where it ends. */
    private Map<Integer, Long> send(Stream<Change> changes) {
        producer.beginTransaction();
        sent = 0;
        changes.forEach(change -> {
            send(producer, change);
            sent++;
        });
        producer.flush();
        return cluster.topics().ends(events.topic());
    }

    void send(Producer<byte[], byte[]> through, Change change) {
        lastOfPartition.put(events.send(through, change), change);
    }

    private void await(Callable<Boolean> done) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE).plusMillis(sent);
        while (!done.call()) {
            throwIfEnded();
            if (Instant.now().isAfter(deadline)) {
                throw new TimeoutException(name + " has not finished its round: "
                        + Files.readString(requireNonNullElse(writer, topology).log()));
            }
            Wait.pause(POLL);
        }
    }

    /** Ends the topology, and keeps its topics. */
    void stop() throws InterruptedException {
        topology.terminate();
    }

    void startAgain() throws IOException {
        topology.start();
    }

    void throwIfEnded() throws IOException {
        topology.throwIfEnded();
        if (writer != null) {
            writer.throwIfEnded();
        }
    }

    private boolean hasRead(Map<Integer, Long> ends) {
        Map<Integer, OffsetAndMetadata> read = cluster.groups().committed(group(name), events.topic());
        return ends.entrySet().stream()
                .allMatch(end -> read.getOrDefault(end.getKey(), new OffsetAndMetadata(0))
                                .offset()
                        >= end.getValue());
    }

    /** Both writers load each partition in order. */
    boolean isLoaded() throws SQLException {
        return Catalog.exists(database, table())
                && visible(List.copyOf(lastOfPartition.values())).size() == lastOfPartition.size();
    }

    /** Those of the changes whose versions the table has. */
    List<Change> visible(List<Change> changes) throws SQLException {
        return Sql.query(
                database,
                row -> changes.get(row.getInt(1) - 1),
                "SELECT n FROM unnest(?, ?::timestamptz[]) WITH ORDINALITY AS wanted(id, start, n) WHERE EXISTS (SELECT FROM "
                        + table().sql() + " WHERE id = wanted.id AND valid_from = wanted.start OFFSET 0)",
                changes.stream().mapToLong(Change::id).toArray(),
                changes.stream().map(change -> Times.iso(change.start())).toArray(String[]::new));
    }

    @Override
    public void close() throws SQLException {
        topology.close();
        if (writer != null) {
            writer.close();
        }
        producer.close(Duration.ZERO);
        database.close();
        stage.clear(name);
    }
}
