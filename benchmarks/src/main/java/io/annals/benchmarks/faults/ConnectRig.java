package io.annals.benchmarks.faults;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.annals.benchmarks.OtherPrograms;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Program;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import io.annals.embedded.LocalPostgres;
import io.annals.embedded.Loopback;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** Avro from PostgreSQL, with Debezium and Annals' sink in a Kafka Connect worker, and the shipped examples as their configs. */
final class ConnectRig extends BrokerRig {
    private static final Path CHECKOUT = Path.of(System.getProperty("annals.checkout"));

    /** The plugins bring these themselves. */
    private static final Pattern NOT_FOR_WORKER = Pattern.compile(
            "(annals|debezium|postgresql|HikariCP|avro|mariadb|mysql|antlr|protobuf|commons-(codec|lang3|compress|io)).*");

    private final HttpClient http = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private final int workerPort = Loopback.freePort(0);
    private final int registryPort = Loopback.freePort(0);
    private final Program registry;
    private final Program worker;
    private volatile boolean hasConnectors;

    ConnectRig(Owned owned, Path folder, long changes) throws Exception {
        super(owned, folder, owned.add(new PostgresSource()), changes, 1);
        registry = program("registry", OtherPrograms.registry(folder, registryPort));
        Link toRegistry = link("the registry", () -> registryPort);
        String histories = "histories:\n"
                + models().stream()
                        .map(model -> model.entry("topic: " + CHANGES))
                        .collect(joining());
        configure(registryBlock(registryPort) + histories, registryBlock(toRegistry.port()) + histories);
        worker = program("worker", worker(toRegistry.port()));

        offer(Fault.KILL_WORKER, random -> kill(worker, random));
        offer(Fault.FREEZE_WORKER, random -> worker.freeze(FREEZE));
        offer(Fault.FREEZE_REGISTRY, random -> registry.freeze(FREEZE));
        offer(Fault.PRUNE, operator::prune);
        // The other history is pruned, and so takes no older changes.
        offerBackfills(Model.VALID_TIME);
    }

    private static String registryBlock(int port) {
        return "schema_registry: {url: '" + OtherPrograms.registryUrl(port) + "'}\n";
    }

    private ProcessBuilder worker(int toRegistry) throws IOException {
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        Path lib = Path.of(System.getProperty("annals.program")).resolveSibling("../lib");
        try (Stream<Path> built = Files.list(CHECKOUT.resolve("connectors/target"));
                FileSystem zip = FileSystems.newFileSystem(
                        built.filter(file -> file.toString().endsWith(".zip"))
                                .findAny()
                                .orElseThrow())) {
            PathUtils.copyDirectory(zip.getPath("annals-sink"), plugins.resolve("annals-sink"));
        }
        for (String plugin : List.of("apicurio-converter", "debezium-connector-postgres")) {
            Files.createSymbolicLink(
                    plugins.resolve(plugin),
                    CHECKOUT.resolve("deploy/connect-plugins/target/plugins").resolve(plugin));
        }
        // A worker that comes back would else wait five minutes for its former self.
        Path settings = Files.writeString(
                folder.resolve("worker.properties"),
                Files.readString(CHECKOUT.resolve("deploy/compose/worker.properties"))
                        + """
                listeners=http://%s:%d
                plugin.path=%s
                scheduled.rebalance.max.delay.ms=0
                consumer.session.timeout.ms=%d
                consumer.heartbeat.interval.ms=1000
                """.formatted(Loopback.HOST, workerPort, plugins, TIMEOUT.toMillis()));
        List<String> command = new ArrayList<>(List.of(JAVA_OPTIONS.split(" ")));
        try (Stream<Path> jars = Files.list(lib)) {
            command.addAll(Brokers.LOGGING);
            command.addAll(List.of(
                    "-cp",
                    jars.filter(jar -> !NOT_FOR_WORKER
                                    .matcher(jar.getFileName().toString())
                                    .matches())
                            .map(Path::toString)
                            .collect(joining(File.pathSeparator)),
                    "org.apache.kafka.connect.cli.ConnectDistributed",
                    settings.toString()));
        }
        ProcessBuilder builder = Program.java(folder, command);
        builder.environment()
                .putAll(Map.of(
                        "KAFKA_SERVERS", brokers.address(Brokers.Route.CONNECTOR),
                        "REGISTRY_URL", "http://" + Loopback.HOST + ":" + toRegistry,
                        "SOURCE_HOST", Loopback.HOST,
                        "SOURCE_PORT", Integer.toString(toSource.port()),
                        "SOURCE_USER", LocalPostgres.USER,
                        "SOURCE_PASSWORD", postgres.password(),
                        "HISTORY_URL", Database.url(toHistory.port()),
                        "HISTORY_USER", LocalPostgres.USER,
                        "HISTORY_PASSWORD", history.password()));
        return builder;
    }

    @Override
    List<Model> models() {
        return List.of(Model.PLAIN, Model.VALID_TIME);
    }

    @Override
    boolean keepsStatus() {
        return false;
    }

    @Override
    void start() throws Exception {
        registry.start();
        startBrokers();
        worker.start();
        Wait.until(
                "the registry",
                () -> call(OtherPrograms.registryUrl(registryPort) + "/subjects", "GET", "")
                                .statusCode()
                        == 200);
        add(
                "postgres-source",
                Map.of(
                        "topic.prefix",
                        "bank",
                        "database.dbname",
                        "postgres",
                        "table.include.list",
                        "public.accounts",
                        "topic.creation.default.partitions",
                        Integer.toString(PARTITIONS)));
        startCopies();
        awaitWhole();
        add(
                "annals-sink",
                Map.of(
                        "topics",
                        models().stream()
                                .map(model -> "faults.history." + model.history())
                                .collect(joining(","))));
        hasConnectors = true;
    }

    private void add(String example, Map<String, String> changes) throws Exception {
        ObjectNode config = (ObjectNode) new ObjectMapper()
                .readTree(CHECKOUT.resolve("connectors/examples/" + example + ".json")
                        .toFile());
        changes.forEach(config::put);
        Wait.until(
                "the worker to take " + example,
                () -> call(connector(example) + "/config", "PUT", config.toString())
                                .statusCode()
                        < 300);
    }

    private String connector(String name) {
        return "http://" + Loopback.HOST + ":" + workerPort + "/connectors/" + name;
    }

    private HttpResponse<String> call(String url, String method, String body) throws IOException, InterruptedException {
        return http.send(
                HttpRequest.newBuilder(URI.create(url))
                        .timeout(Duration.ofSeconds(20))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Connect leaves a task that has failed to a person. Debezium's may, since it is not Annals. */
    @Override
    List<String> revive() throws Exception {
        List<String> ended = super.revive();
        try {
            for (String name : hasConnectors ? List.of("postgres-source", "annals-sink") : List.<String>of()) {
                if (call(connector(name) + "/status", "GET", "").body().contains("\"FAILED\"")) {
                    call(connector(name) + "/restart?includeTasks=true&onlyFailed=true", "POST", "");
                    Progress.say(name + " has failed, and is started again");
                    ended.addAll(name.equals("annals-sink") ? List.of("the sink, in " + worker.log()) : List.of());
                }
            }
        } catch (IOException down) {
            // The worker is killed or frozen, and is asked again in a second.
        }
        return ended;
    }
}
