package io.annals.setup.topics;

import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.config.SettingTable;
import io.annals.deployment.Control;
import io.annals.deployment.HistoryNames;
import io.annals.kafka.Clients;
import io.annals.kafka.TopicSpec;
import io.annals.schema.topic.HistorySubjects;
import io.annals.source.capture.CaptureTopics;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** The topics, registry subjects and ACLs that a deployment needs. */
public final class Needs {
    /** Stands for the partition count of an input topic that Kafka could not be asked about. */
    private static final int UNKNOWN = 0;

    /**
     * A topic that Annals writes. Like {@link Subject}, it is printed as JSON under the names of its components.
     *
     * @param partitions null if the count is not known
     * @param partitionsAs the topic whose partition count this one must have, if any
     */
    record OwnTopic(
            String name,
            @Nullable Integer partitions,
            @Nullable String partitionsAs,
            SortedMap<String, String> settings) {}

    record Subject(List<String> access, String name) {}

    private final Config config;
    private final Map<String, OwnTopic> topics = new LinkedHashMap<>();
    private final Set<Subject> subjects = new LinkedHashSet<>();
    private final Map<ResourcePattern, Set<AclOperation>> acls = new LinkedHashMap<>();

    /** @param inputs the partition counts of the input topics, as far as they are known */
    public Needs(Config config, List<HistoryConfig> selected, Map<String, Integer> inputs) {
        this.config = config;
        Map<String, Integer> partitions = new HashMap<>(inputs);
        if (config.capture() != null) {
            CaptureTopics capture = new CaptureTopics(config);
            capture.own().forEach(spec -> add(spec, null));
            capture.group().ifPresent(group -> allow(ResourceType.GROUP, group, PatternType.LITERAL, READ));
            for (HistoryConfig history : config.histories()) {
                if (history.input().source().captured()) {
                    TopicSpec changes = capture.changes(history.input().topic());
                    partitions.putIfAbsent(changes.name(), changes.partitions());
                    addChanges(changes);
                }
            }
        }
        add(Control.topic(config.name()), null);
        selected.forEach(history -> add(
                history,
                history.input().isExtracted()
                        ? 1
                        : partitions.getOrDefault(history.input().topic(), UNKNOWN)));
    }

    private void add(HistoryConfig history, int partitions) {
        HistoryNames names = new HistoryNames(config.name(), history);
        String input = history.input().topic();
        if (history.input().isExtracted()) {
            addChanges(names.extractTopic(config.maxStoredBytes()));
            allowJournal(names.journal(Control.Work.EXTRACT));
        }
        allow(ResourceType.TOPIC, input, PatternType.LITERAL, READ, DESCRIBE_CONFIGS);
        names.topics(partitions, config.maxStoredBytes()).forEach(spec -> add(spec, input));
        allowJournal(names.journal(Control.Work.AMENDMENT));
        allow(ResourceType.GROUP, names.applicationId(), PatternType.LITERAL, READ);
        if (config.postgres() != null) {
            allow(ResourceType.GROUP, names.writerGroup(), PatternType.LITERAL, READ);
        }
        allow(ResourceType.TRANSACTIONAL_ID, names.applicationId() + "-", PatternType.PREFIXED, WRITE);
        if (config.registry() != null && !history.input().hasOwnTopic()) {
            addSubjects(input, List.of("read"));
        }
        if (history.output().writesAvro()) {
            addSubjects(history.output().topic(), List.of("read", "write"));
        }
    }

    /** A journal exists only while it is needed, so it is not among the topics. */
    private void allowJournal(String topic) {
        if (config.values().get(SettingTable.CREATE_TOPICS)) {
            allow(
                    ResourceType.TOPIC,
                    topic,
                    PatternType.LITERAL,
                    READ,
                    WRITE,
                    DESCRIBE_CONFIGS,
                    CREATE,
                    AclOperation.DELETE);
        }
    }

    /** For a change topic that Annals fills. */
    private void addChanges(TopicSpec changes) {
        add(changes, null);
        if (config.values().find(SettingTable.KEEP_CHANGES) != null) {
            allow(ResourceType.TOPIC, changes.name(), PatternType.LITERAL, AclOperation.DELETE);
        }
    }

    private void addSubjects(String topic, List<String> access) {
        subjects.add(new Subject(access, HistorySubjects.keySubject(topic)));
        subjects.add(new Subject(access, HistorySubjects.valueSubject(topic)));
    }

    private void add(TopicSpec spec, @Nullable String partitionsAs) {
        Clients clients = new Clients(requireNonNullElse(config.kafka(), Map.of()), config.maxStoredBytes());
        Integer partitions = spec.partitions() == UNKNOWN ? null : spec.partitions();
        SortedMap<String, String> settings =
                new TreeMap<>(spec.with(clients.topicSettings()).settings());
        topics.put(spec.name(), new OwnTopic(spec.name(), partitions, partitionsAs, settings));
        allow(ResourceType.TOPIC, spec.name(), PatternType.LITERAL, READ, WRITE, DESCRIBE_CONFIGS);
        if (config.values().get(SettingTable.CREATE_TOPICS)) {
            allow(ResourceType.TOPIC, spec.name(), PatternType.LITERAL, CREATE);
            // Annals adds partitions to such a topic when its input gets more.
            if (partitionsAs != null) {
                allow(ResourceType.TOPIC, spec.name(), PatternType.LITERAL, AclOperation.ALTER);
            }
        }
    }

    private void allow(ResourceType type, String name, PatternType pattern, AclOperation... operations) {
        acls.computeIfAbsent(new ResourcePattern(type, name, pattern), resource -> EnumSet.noneOf(AclOperation.class))
                .addAll(List.of(operations));
    }

    Collection<OwnTopic> topics() {
        return topics.values();
    }

    Set<Subject> subjects() {
        return subjects;
    }

    Map<ResourcePattern, Set<AclOperation>> acls() {
        return acls;
    }
}
