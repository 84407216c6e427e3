package io.annals.run;

import static java.util.Objects.requireNonNull;

import io.annals.config.Config;
import io.annals.embedded.EmbeddedBroker;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.report.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Connects to the Kafka that a config means. */
public final class Clusters {
    private Clusters() {}

    /** For commands that only look. The embedded broker is that of a running {@code run}, or else started for the visit. */
    public static <T> T visit(Config config, Function<Cluster, T> look) throws IOException {
        if (config.kafka() != null) {
            return visit(config, null, look);
        }
        Path broker = DataDir.broker(config.dataDir());
        if (!Files.isDirectory(broker)) {
            throw Problem.stop("annals run has not run yet with the data_dir " + config.dataDir());
        }
        try (DataDir idle = DataDir.tryOpen(config.dataDir()).orElse(null);
                EmbeddedBroker started = idle == null ? null : EmbeddedBroker.start(broker)) {
            return visit(config, started == null ? EmbeddedBroker.lastAddress(broker) : started.address(), look);
        }
    }

    private static <T> T visit(Config config, @Nullable String embedded, Function<Cluster, T> look) {
        try (Cluster cluster = connect(config, embedded)) {
            return look.apply(cluster);
        }
    }

    /** The address is the embedded broker's, when there is no kafka block. */
    static Cluster connect(Config config, @Nullable String embedded) {
        Map<String, String> properties =
                embedded == null ? requireNonNull(config.kafka()) : Map.of("bootstrap.servers", embedded);
        try {
            return new Cluster(
                    new Clients(properties, config.maxStoredBytes()), config.createTopics() || embedded != null);
        } catch (KafkaException unusable) {
            // The parser of this property quotes the words that it stumbles on.
            boolean secret = ExceptionUtils.getStackTrace(unusable).contains("JaasConfig");
            throw Problem.usage("the kafka block cannot be used: "
                    + (secret ? "sasl.jaas.config is malformed" : Problem.describe(unusable)));
        }
    }
}
