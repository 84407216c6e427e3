package io.annals.run;

import static java.util.Objects.requireNonNull;

import io.annals.config.Config;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.report.Problem;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

final class Clusters {
    private Clusters() {}

    /** @param embedded the embedded broker's address, when there is no kafka block */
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
