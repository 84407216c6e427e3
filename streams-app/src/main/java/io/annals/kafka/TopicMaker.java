package io.annals.kafka;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates topics with as many of their settings as the cluster allows. {@link TopicSpec#shortfalls} tells the cost. */
final class TopicMaker {
    /** The limits of managed clusters, tried in turn. After them, the cluster's default stands. */
    private static final Map<String, List<Long>> OTHER_VALUES = Map.of(
            DELETE_RETENTION_MS_CONFIG, List.of(60_566_400_000L),
            SEGMENT_BYTES_CONFIG, List.of(50L << 20),
            MAX_MESSAGE_BYTES_CONFIG, List.of(20L << 20, 8L << 20, 2L << 20));

    private final Admin admin;
    private final Clients clients;

    TopicMaker(Admin admin, Clients clients) {
        this.admin = admin;
        this.clients = clients;
    }

    /** @param dry whether it only throws as creating them would */
    void create(List<TopicSpec> specs, boolean dry) {
        Map<String, KafkaFuture<Void>> creations = admin.createTopics(
                        specs.stream()
                                .map(spec -> newTopic(spec, spec.settings()))
                                .toList(),
                        new CreateTopicsOptions().validateOnly(dry))
                .values();
        for (TopicSpec spec : specs) {
            try {
                try {
                    Cluster.join(requireNonNull(creations.get(spec.name())));
                } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException refused) {
                    create(spec, allowed(spec), dry);
                }
            } catch (TopicExistsException byAnotherCopy) {
                // The caller checks it like any other.
            }
        }
    }

    private void create(TopicSpec spec, Map<String, String> settings, boolean dry) {
        Cluster.join(admin.createTopics(List.of(newTopic(spec, settings)), new CreateTopicsOptions().validateOnly(dry))
                .all());
    }

    /** Each cluster words its refusals its own way, so each setting is asked for. The user's are not bargained with. */
    private Map<String, String> allowed(TopicSpec spec) {
        Map<String, String> wanted = new TreeMap<>(spec.settings());
        Map<String, String> allowed =
                new HashMap<>(Map.of(CLEANUP_POLICY_CONFIG, requireNonNull(wanted.remove(CLEANUP_POLICY_CONFIG))));
        create(spec, allowed, true);
        wanted.forEach((name, value) -> Stream.concat(Stream.of(value), otherValues(name, value))
                .filter(offer -> isAllowed(spec, allowed, name, offer))
                .findFirst()
                .ifPresent(offer -> allowed.put(name, offer)));
        return allowed;
    }

    private static Stream<String> otherValues(String name, String wanted) {
        return OTHER_VALUES.getOrDefault(name, List.of()).stream()
                .filter(value -> name.equals(SEGMENT_BYTES_CONFIG) || value < Long.parseLong(wanted))
                .map(String::valueOf);
    }

    private boolean isAllowed(TopicSpec spec, Map<String, String> allowed, String name, String value) {
        Map<String, String> settings = new HashMap<>(allowed);
        settings.put(name, value);
        try {
            create(spec, settings, true);
            return true;
        } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException refused) {
            return false;
        }
    }

    private NewTopic newTopic(TopicSpec spec, Map<String, String> settings) {
        Optional<Short> replicas =
                Optional.ofNullable(clients.given().get("replication.factor")).map(Short::valueOf);
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(clients.topicSettings());
        return new NewTopic(spec.name(), Optional.of(spec.partitions()), replicas).configs(all);
    }

    void raiseSizeLimit(TopicSpec spec, Map<String, String> actual) {
        TopicSpec wanted = spec.with(clients.topicSettings());
        if (!wanted.fallsShort(actual, MAX_MESSAGE_BYTES_CONFIG)) {
            return;
        }
        AlterConfigOp raise = new AlterConfigOp(
                new ConfigEntry(MAX_MESSAGE_BYTES_CONFIG, wanted.settings().get(MAX_MESSAGE_BYTES_CONFIG)),
                AlterConfigOp.OpType.SET);
        try {
            Cluster.join(admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.TOPIC, spec.name()), List.of(raise)))
                    .all());
        } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException refused) {
            // It stays a shortfall. This takes in a missing ACL.
        }
    }
}
