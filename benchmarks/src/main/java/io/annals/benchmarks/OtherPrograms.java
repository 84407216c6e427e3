package io.annals.benchmarks;

import io.annals.embedded.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.apache.kafka.connect.cli.ConnectStandalone;

/** Other projects' servers, from where benchmarks/run has put them. */
public final class OtherPrograms {
    public static final Path FOLDER = Path.of(System.getProperty("annals.others"));

    private OtherPrograms() {}

    /** Debezium's JDBC sink on a Connect worker, with a task for each core and every setting that makes it faster. */
    static Program stockSink(Stage stage, String name) throws IOException, SQLException {
        // Its tasks would race to make the table, and all but one fail.
        stage.execute(
                "CREATE SCHEMA " + name + "; CREATE TABLE " + name + ".orders ("
                        + new Orders(Orders.COLUMNS).definition()
                        + ", valid_from timestamptz, valid_to timestamptz, is_current boolean, is_deleted boolean, PRIMARY KEY (id, valid_from))");
        Path worker = Files.writeString(stage.folder().resolve("worker.properties"), """
                bootstrap.servers=%s
                listeners=http://%s:%d
                plugin.path=%s
                plugin.discovery=service_load
                offset.storage.file.filename=%s
                key.converter=org.apache.kafka.connect.json.JsonConverter
                value.converter=org.apache.kafka.connect.json.JsonConverter
                consumer.isolation.level=read_committed
                consumer.max.poll.records=10000
                """.formatted(
                        stage.cluster().clients().address(),
                        Loopback.HOST,
                        Loopback.freePort(0),
                        FOLDER.resolve("plugins"),
                        stage.folder().resolve("worker.offsets")));
        Path sink = Files.writeString(stage.folder().resolve("sink.properties"), """
                name=stock-sink
                connector.class=io.debezium.connector.jdbc.JdbcSinkConnector
                tasks.max=%d
                topics=%s
                connection.url=%s?reWriteBatchedInserts=true
                connection.username=postgres
                connection.password=%s
                collection.name.format=%s.orders
                insert.mode=upsert
                primary.key.mode=record_key
                use.time.zone=UTC
                batch.size=10000
                use.reduction.buffer=true
                dialect.postgres.unnest.insert.enabled=true
                """.formatted(
                        Math.min(Runtime.getRuntime().availableProcessors(), Stage.PARTITIONS),
                        Contender.output(name),
                        stage.postgres().url("postgres"),
                        stage.postgres().password(),
                        name));
        return stage.start(
                name + "-sink", Baseline.jvm(stage, ConnectStandalone.class, worker.toString(), sink.toString()));
    }

    /** Apicurio, with Confluent's API at {@link #registryUrl}. */
    public static ProcessBuilder registry(Path folder, int port) {
        return Program.java(
                folder,
                List.of(
                        "-XX:TieredStopAtLevel=1",
                        "-Dquarkus.http.host=" + Loopback.HOST,
                        "-Dquarkus.http.port=" + port,
                        "-jar",
                        FOLDER.resolve("registry/apicurio-registry-app-2.3.1.Final-runner.jar")
                                .toString()));
    }

    public static String registryUrl(int port) {
        return "http://" + Loopback.HOST + ":" + port + "/apis/ccompat/v6";
    }
}
