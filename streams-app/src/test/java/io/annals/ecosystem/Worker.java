package io.annals.ecosystem;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.mysql.cj.jdbc.Driver;
import io.annals.embedded.Loopback;
import io.annals.testing.Http;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** A real Kafka Connect worker, with Compose's settings. Its plugins, ours too, are not on its class path. */
final class Worker implements AutoCloseable {
    private static final Pattern NOT_KAFKAS = Pattern.compile(
            "(annals|debezium|postgresql|HikariCP|avro|mariadb|mysql|antlr|protobuf|commons-(codec|lang3|compress|io)).*");
    private static final Pattern MYSQL_CONNECTOR =
            Pattern.compile("(debezium-(?!embedded|connector-(postgres|mariadb))|mysql-|antlr|zstd).*");

    final Program program;
    private final String address;

    Worker(Path folder, Map<String, String> environment) throws Exception {
        Path plugins = Files.createDirectories(folder.resolve("plugins"));
        try (Stream<Path> built = Files.list(Path.of("../connectors/target"));
                FileSystem zip = FileSystems.newFileSystem(
                        built.filter(file -> file.toString().endsWith(".zip"))
                                .findAny()
                                .orElseThrow())) {
            PathUtils.copyDirectory(zip.getPath("annals-sink"), plugins.resolve("annals-sink"));
        }
        Path mysql = Files.createDirectory(plugins.resolve("mysql"));
        PathUtils.copyFileToDirectory(
                Path.of(Driver.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI()),
                mysql);
        List<String> classPath = new ArrayList<>();
        for (File jar : Path.of(System.getProperty("annals.program"))
                .resolveSibling("../lib")
                .toFile()
                .listFiles()) {
            if (MYSQL_CONNECTOR.matcher(jar.getName()).matches()) {
                PathUtils.copyFileToDirectory(jar.toPath(), mysql);
            }
            if (!NOT_KAFKAS.matcher(jar.getName()).matches()) {
                classPath.add(jar.toString());
            }
        }
        address = "http://" + Loopback.HOST + ":" + Servers.freePort();
        Ran.write(
                folder.resolve("worker.properties"),
                Files.readString(Path.of("../deploy/compose/worker.properties")) + "listeners=" + address
                        + "\nplugin.path=" + plugins + "," + Apicurio.PLUGINS + ","
                        + Path.of("target/plugins").toAbsolutePath() + "\n");
        program = Program.java(
                folder,
                environment,
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-Dorg.slf4j.simpleLogger.log.io.annals=info",
                "-cp",
                String.join(File.pathSeparator, classPath),
                "org.apache.kafka.connect.cli.ConnectDistributed",
                "worker.properties");
        Servers.closeAtExit(program).until(() -> Http.get(address + "/health"));
    }

    /** An example config as it is shipped, but for these properties. */
    static ObjectNode example(String name, String... changes) throws IOException {
        ObjectNode config = (ObjectNode) Ran.parse(Files.readString(Path.of("../connectors/examples", name + ".json")));
        for (int i = 0; i < changes.length; i += 2) {
            config.put(changes[i], changes[i + 1]);
        }
        return config;
    }

    String connector(String name) {
        return address + "/connectors/" + name;
    }

    void start(String name, JsonNode config) throws IOException, InterruptedException {
        Http.call("PUT", connector(name) + "/config", config.toString());
    }

    /** The failure of any of the connector's tasks, or nothing. */
    String trace(String name) throws IOException, InterruptedException {
        return String.join("\n", Http.get(connector(name) + "/status").findValuesAsText("trace"));
    }

    void deleteConnectors() throws IOException, InterruptedException {
        for (JsonNode name : Http.get(connector(""))) {
            Http.call("DELETE", connector(name.asText()), "");
        }
    }

    @Override
    public void close() {
        program.close();
    }
}
