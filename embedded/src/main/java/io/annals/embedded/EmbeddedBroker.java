package io.annals.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import kafka.server.KafkaConfig;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** A single Kafka broker in this process. It fsyncs every append and never expires a record unless a topic says so. */
public final class EmbeddedBroker implements AutoCloseable {
    private static final int NODE = 1;
    private static final String PORT_FILE = "port";

    private final KafkaNode server;
    private final String address;

    private EmbeddedBroker(KafkaNode server, String address) {
        this.server = server;
        this.address = address;
    }

    /** Opens the log in the folder, or starts one. It keeps its port from run to run while that is free. */
    public static EmbeddedBroker start(Path folder) throws IOException {
        return start(folder, settings -> {});
    }

    /** Lets the caller change the broker's settings first, as tests of secured clusters do. */
    public static EmbeddedBroker start(Path folder, Consumer<Properties> adjust) throws IOException {
        Path log = Files.createDirectories(folder.resolve("log")).toAbsolutePath();
        if (log.toString().contains(",")) {
            throw new IOException("Kafka cannot keep its log under a path with a comma: " + log);
        }
        if (!Files.exists(log.resolve("meta.properties"))) {
            format(log);
        }
        Path portFile = folder.resolve(PORT_FILE);
        String last = Files.exists(portFile) ? Files.readString(portFile).strip() : "";
        int port = Loopback.freePort(last.matches("\\d{1,5}") ? Integer.parseInt(last) : 0);
        Files.writeString(portFile, port + "\n");
        String address = Loopback.HOST + ":" + port;
        Properties settings = settings(log, address, Loopback.freePortBeside(port));
        adjust.accept(settings);
        return new EmbeddedBroker(new KafkaNode(KafkaConfig.fromProps(settings, false)), address);
    }

    /** Gives the caller a last word when a broker of this process halts it, as it does when its disk fails. */
    public static void beforeHalt(Runnable lastWord) {
        Exit.setHaltProcedure((status, message) -> {
            try {
                lastWord.run();
            } finally {
                Runtime.getRuntime().halt(status);
            }
        });
    }

    /** Where the broker of this folder listens, if it is running. */
    public static String lastAddress(Path folder) throws IOException {
        return Loopback.HOST + ":" + Files.readString(folder.resolve(PORT_FILE)).strip();
    }

    private static void format(Path log) throws IOException {
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(NODE)
                    .setClusterId(Uuid.randomUuid().toString())
                    .setControllerListenerName("CONTROLLER")
                    .setMetadataLogDirectory(log.toString())
                    .addDirectory(log.toString())
                    .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                    .run();
        } catch (Exception failure) {
            throw new IOException("cannot start a Kafka log in " + log, failure);
        }
    }

    private static Properties settings(Path log, String address, int controllerPort) {
        String controller = Loopback.HOST + ":" + controllerPort;
        Properties settings = new Properties();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", Integer.toString(NODE));
        settings.put("controller.quorum.voters", NODE + "@" + controller);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
        settings.put("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT");
        settings.put("log.dirs", log.toString());
        // Debezium releases the source's log once Kafka has a record, and there is no replica.
        settings.put("log.flush.interval.messages", "1");
        settings.put("log.retention.ms", "-1");
        settings.put("log.segment.bytes", Integer.toString(128 << 20));
        settings.put("message.max.bytes", Integer.toString(90 << 20));
        for (String internal : List.of("offsets.topic", "transaction.state.log", "share.coordinator.state.topic")) {
            settings.put(internal + ".replication.factor", "1");
            settings.put(internal + ".num.partitions", "1");
        }
        settings.put("transaction.state.log.min.isr", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        // Neither a long pause nor a stop may take the partitions' leader away: see KafkaNode.
        settings.put("broker.session.timeout.ms", Integer.toString(Integer.MAX_VALUE));
        settings.put("controlled.shutdown.enable", "false");
        settings.put("broker.heartbeat.interval.ms", "500");
        // Else it would read and write all that a snapshot or an amendment adds once more, while that is under way.
        settings.put(
                "log.cleaner.min.compaction.lag.ms",
                Long.toString(Duration.ofMinutes(10).toMillis()));
        settings.put("log.cleaner.dedupe.buffer.size", Integer.toString(32 << 20));
        return settings;
    }

    /** The value for bootstrap.servers. */
    public String address() {
        return address;
    }

    @Override
    public void close() {
        server.close();
    }
}
