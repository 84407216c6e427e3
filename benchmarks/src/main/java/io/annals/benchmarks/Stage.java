package io.annals.benchmarks;

import io.annals.embedded.EmbeddedBroker;
import io.annals.embedded.LocalPostgres;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;

/** A broker and a database, both with fsync on, and a folder. Closing it removes all three. */
final class Stage implements AutoCloseable {
    private final Path folder = Files.createTempDirectory("annals-benchmark-");
    private final EmbeddedBroker broker = EmbeddedBroker.start(folder.resolve("kafka"));
    private final LocalPostgres postgres = LocalPostgres.start();
    private final Cluster cluster =
            new Cluster(new Clients(Map.of("bootstrap.servers", broker.address()), 1 << 20), true);

    Stage() throws IOException {}

    Path folder() {
        return folder;
    }

    LocalPostgres postgres() {
        return postgres;
    }

    Cluster cluster() {
        return cluster;
    }

    @Override
    public void close() throws IOException {
        cluster.close();
        broker.close();
        postgres.close();
        PathUtils.deleteDirectory(folder);
    }
}
