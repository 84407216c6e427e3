package io.annals.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.annals.benchmarks.Program;
import io.annals.benchmarks.Wait;
import io.annals.embedded.Loopback;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** Processes of Kafka's own main class, each a broker and a controller. Every partition is on all of them. */
final class Brokers implements AutoCloseable {
    static final List<String> LOGGING = List.of(
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
            "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");

    /** A client has a listener of its own on each broker, behind a link, so that it alone can be cut off. */
    enum Route {
        COPY,
        CONNECTOR
    }

    interface Links {
        Link to(String name, IntSupplier port) throws IOException;
    }

    private static final String SETTINGS = """
            process.roles=broker,controller
            controller.listener.names=CONTROLLER
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,COPY:PLAINTEXT,CONNECTOR:PLAINTEXT
            auto.create.topics.enable=false
            default.replication.factor=%d
            offsets.topic.replication.factor=%1$d
            transaction.state.log.replication.factor=%1$d
            min.insync.replicas=%d
            transaction.state.log.min.isr=%2$d
            offsets.topic.num.partitions=3
            transaction.state.log.num.partitions=3
            # So that an amendment of 30,000 rows needs a journal.
            transaction.max.timeout.ms=15000
            transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
            group.initial.rebalance.delay.ms=0
            broker.heartbeat.interval.ms=1000
            log.cleaner.dedupe.buffer.size=16777216
            num.io.threads=4
            num.network.threads=2
            """;

    private final int count;

    /** Each broker's port by the name of its listener. */
    private final List<Map<String, Integer>> ports = new ArrayList<>();

    private final List<Map<Route, Link>> links = new ArrayList<>();
    private final List<Program> nodes = new ArrayList<>();
    private final Admin admin;

    Brokers(Path folder, int count, Links newLinks) throws Exception {
        this.count = count;
        List<String> listeners = List.of("PLAINTEXT", "CONTROLLER", "COPY", "CONNECTOR");
        Deque<Integer> free = new ArrayDeque<>(freePorts(count * listeners.size()));
        for (int node = 0; node < count; node++) {
            Map<String, Integer> own = listeners.stream().collect(toMap(name -> name, name -> free.remove()));
            ports.add(own);
            links.add(new EnumMap<>(Route.class));
            for (Route route : Route.values()) {
                int port = requireNonNull(own.get(route.name()));
                links.get(node)
                        .put(
                                route,
                                newLinks.to(
                                        "broker " + node + " from the "
                                                + route.name().toLowerCase(Locale.ROOT),
                                        () -> port));
            }
        }
        String cluster = Uuid.randomUuid().toString();
        for (int node = 0; node < count; node++) {
            String name = "broker-" + node;
            Path log = Files.createDirectory(folder.resolve(name));
            format(log, node, cluster);
            Path settings = Files.writeString(folder.resolve(name + ".properties"), settings(node, log));
            List<String> command = new ArrayList<>(List.of(Rig.JAVA_OPTIONS.split(" ")));
            command.addAll(LOGGING);
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), "kafka.Kafka", settings.toString()));
            nodes.add(new Program(Program.java(folder, command), folder.resolve(name + ".log")));
        }
        admin = Admin.create(
                Map.of("bootstrap.servers", address(), "request.timeout.ms", "3000", "default.api.timeout.ms", "5000"));
    }

    private static List<Integer> freePorts(int count) throws IOException {
        Set<Integer> ports = new LinkedHashSet<>();
        while (ports.size() < count) {
            ports.add(Loopback.freePort(0));
        }
        return List.copyOf(ports);
    }

    private static void format(Path log, int node, String cluster) throws Exception {
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                .setNodeId(node)
                .setClusterId(cluster)
                .setControllerListenerName("CONTROLLER")
                .setMetadataLogDirectory(log.toString())
                .addDirectory(log.toString())
                .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                .run();
    }

    private String settings(int node, Path log) {
        return SETTINGS.formatted(count, count / 2 + 1) + "node.id=" + node + "\nlog.dirs=" + log
                + ports.get(node).keySet().stream()
                        .map(name -> name + "://" + listener(node, name))
                        .collect(joining(",", "\nlisteners=", ""))
                + "\nadvertised.listeners=PLAINTEXT://" + listener(node, "PLAINTEXT")
                + Stream.of(Route.values())
                        .map(route -> "," + route + "://" + linked(node, route))
                        .collect(joining())
                + "\ncontroller.quorum.voters=" + each(voter -> voter + "@" + listener(voter, "CONTROLLER")) + "\n";
    }

    private String listener(int node, String name) {
        return Loopback.HOST + ":" + ports.get(node).get(name);
    }

    private String linked(int node, Route route) {
        return Loopback.HOST + ":" + requireNonNull(links.get(node).get(route)).port();
    }

    private String each(IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).collect(joining(","));
    }

    String address() {
        return each(node -> listener(node, "PLAINTEXT"));
    }

    String address(Route route) {
        return each(node -> linked(node, route));
    }

    void addPartition(String topic) throws InterruptedException, TimeoutException {
        AtomicInteger wanted = new AtomicInteger();
        Wait.until("a new partition", () -> {
            int partitions = partitions(topic).size();
            wanted.compareAndSet(0, partitions + 1);
            if (partitions < wanted.get()) {
                admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(wanted.get())))
                        .all()
                        .get();
            }
            return true;
        });
    }

    private List<TopicPartition> partitions(String topic) throws ExecutionException, InterruptedException {
        return requireNonNull(admin.describeTopics(List.of(topic))
                        .allTopicNames()
                        .get()
                        .get(topic))
                .partitions()
                .stream()
                .map(each -> new TopicPartition(topic, each.partition()))
                .toList();
    }

    /** Waits until the topic has got more records, and then removes all that it has, as retention would. */
    void expire(String topic) throws InterruptedException, TimeoutException {
        AtomicLong first = new AtomicLong();
        Wait.until("records to expire", () -> {
            Map<TopicPartition, RecordsToDelete> all = new HashMap<>();
            admin.listOffsets(partitions(topic).stream().collect(toMap(each -> each, each -> OffsetSpec.latest())))
                    .all()
                    .get()
                    .forEach((partition, end) -> all.put(partition, RecordsToDelete.beforeOffset(end.offset())));
            long records = all.values().stream()
                    .mapToLong(RecordsToDelete::beforeOffset)
                    .sum();
            first.compareAndSet(0, records);
            if (records > first.get() + 100) {
                admin.deleteRecords(all).all().get();
            }
            return records > first.get() + 100;
        });
    }

    boolean have(String topic) throws ExecutionException, InterruptedException {
        return admin.listTopics().names().get().contains(topic);
    }

    List<Program> nodes() {
        return nodes;
    }

    /** Whether every replica is in sync, so that the cluster can lose any one broker. */
    boolean areWhole() throws ExecutionException, InterruptedException {
        Set<String> topics = admin.listTopics(new ListTopicsOptions().listInternal(true))
                .names()
                .get();
        return admin.describeCluster().nodes().get().size() == count
                && admin.describeTopics(topics).allTopicNames().get().values().stream()
                        .flatMap(topic -> topic.partitions().stream())
                        .allMatch(partition -> partition.isr().size() == count);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        nodes.forEach(Program::close);
    }
}
