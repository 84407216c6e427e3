package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.annals.embedded.Loopback;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** Three processes of Kafka's own main class, each a broker and a controller. Every partition is on all three. */
final class Brokers implements AutoCloseable {
    static final int COUNT = 3;

    private static final String SETTINGS = """
            process.roles=broker,controller
            controller.listener.names=CONTROLLER
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
            auto.create.topics.enable=false
            default.replication.factor=3
            min.insync.replicas=2
            offsets.topic.num.partitions=3
            transaction.state.log.num.partitions=3
            transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
            group.initial.rebalance.delay.ms=0
            broker.heartbeat.interval.ms=1000
            log.cleaner.dedupe.buffer.size=16777216
            num.io.threads=4
            num.network.threads=2
            """;

    private final List<Integer> ports = freePorts(2 * COUNT);
    private final List<Program> nodes = new ArrayList<>();
    private final Admin admin;

    Brokers(Path folder, String javaOptions) throws Exception {
        String cluster = Uuid.randomUuid().toString();
        for (int node = 0; node < COUNT; node++) {
            String name = "broker-" + node;
            Path log = Files.createDirectory(folder.resolve(name));
            format(log, node, cluster);
            Path settings = Files.writeString(folder.resolve(name + ".properties"), settings(node, log));
            List<String> command = new ArrayList<>(List.of(javaOptions.split(" ")));
            command.addAll(List.of(
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                    "-Dorg.slf4j.simpleLogger.showDateTime=true",
                    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
                    "-cp",
                    System.getProperty("java.class.path"),
                    "kafka.Kafka",
                    settings.toString()));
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
        return SETTINGS + "node.id=" + node + "\nlog.dirs=" + log + "\nlisteners=PLAINTEXT://" + listener(node)
                + ",CONTROLLER://" + listener(COUNT + node) + "\ncontroller.quorum.voters="
                + IntStream.range(0, COUNT)
                        .mapToObj(voter -> voter + "@" + listener(COUNT + voter))
                        .collect(joining(","))
                + "\n";
    }

    private String listener(int index) {
        return Loopback.HOST + ":" + ports.get(index);
    }

    String address() {
        return IntStream.range(0, COUNT).mapToObj(this::listener).collect(joining(","));
    }

    List<Program> nodes() {
        return nodes;
    }

    /** Whether every replica is in sync, so that the cluster can lose any one broker. */
    boolean areWhole() throws ExecutionException, InterruptedException {
        Set<String> topics = admin.listTopics(new ListTopicsOptions().listInternal(true))
                .names()
                .get();
        return admin.describeCluster().nodes().get().size() == COUNT
                && admin.describeTopics(topics).allTopicNames().get().values().stream()
                        .flatMap(topic -> topic.partitions().stream())
                        .allMatch(partition -> partition.isr().size() == COUNT);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        nodes.forEach(Program::close);
    }
}
