package io.annals.memory;

import static java.util.stream.Collectors.toMap;
import static org.apache.kafka.common.KafkaFuture.completedFuture;

import java.lang.reflect.Constructor;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreatePartitionsResult;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DeleteTopicsResult;
import org.apache.kafka.clients.admin.DescribeConfigsResult;
import org.apache.kafka.clients.admin.DescribeTopicsResult;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.ListGroupsResult;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.ListTopicsResult;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.clients.admin.internals.CoordinatorKey;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.internals.KafkaFutureImpl;

/** The few methods of {@link Admin} that Annals calls, on a {@link MemoryKafka}. Any other fails. */
public final class MemoryAdmin {
    private final MemoryKafka kafka;

    private MemoryAdmin(MemoryKafka kafka) {
        this.kafka = kafka;
    }

    static Admin of(MemoryKafka kafka) {
        MemoryAdmin admin = new MemoryAdmin(kafka);
        return (Admin) Proxy.newProxyInstance(
                Admin.class.getClassLoader(), new Class<?>[] {Admin.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("close")) {
                        return null;
                    }
                    if (kafka.down) {
                        throw new TimeoutException("no broker answers");
                    }
                    return MethodUtils.invokeMethod(admin, method.getName(), arguments);
                });
    }

    /** Kafka keeps the constructors of most results to itself. */
    private static <T> T result(Class<T> type, Object... parts) throws ReflectiveOperationException {
        Constructor<?> constructor = type.getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        return type.cast(constructor.newInstance(parts));
    }

    public DescribeTopicsResult describeTopics(Collection<String> names) throws ReflectiveOperationException {
        return result(DescribeTopicsResult.class, null, names.stream().collect(toMap(name -> name, this::describe)));
    }

    private KafkaFuture<TopicDescription> describe(String name) {
        MemoryTopic topic = kafka.topics.get(name);
        KafkaFutureImpl<TopicDescription> found = new KafkaFutureImpl<>();
        if (topic == null) {
            found.completeExceptionally(new UnknownTopicOrPartitionException(name));
        } else {
            List<TopicPartitionInfo> partitions = IntStream.range(0, topic.partitions())
                    .mapToObj(partition -> new TopicPartitionInfo(partition, null, List.of(), List.of()))
                    .toList();
            found.complete(new TopicDescription(name, false, partitions, Set.of(), topic.id));
        }
        return found;
    }

    public DescribeConfigsResult describeConfigs(Collection<ConfigResource> topics)
            throws ReflectiveOperationException {
        return result(
                DescribeConfigsResult.class,
                topics.stream()
                        .collect(toMap(
                                topic -> topic,
                                topic -> completedFuture(
                                        new Config(kafka.topics.get(topic.name()).settings.entrySet().stream()
                                                .map(setting -> new ConfigEntry(setting.getKey(), setting.getValue()))
                                                .toList())))));
    }

    public CreateTopicsResult createTopics(Collection<NewTopic> topics, CreateTopicsOptions options)
            throws ReflectiveOperationException {
        if (!options.shouldValidateOnly()) {
            topics.forEach(topic ->
                    kafka.topics.putIfAbsent(topic.name(), new MemoryTopic(topic.numPartitions(), topic.configs())));
        }
        return result(
                CreateTopicsResult.class,
                topics.stream().collect(toMap(NewTopic::name, topic -> completedFuture(null))));
    }

    public CreatePartitionsResult createPartitions(Map<String, NewPartitions> counts)
            throws ReflectiveOperationException {
        counts.forEach((name, count) -> kafka.grow(name, count.totalCount()));
        return result(CreatePartitionsResult.class, Map.of());
    }

    public ListOffsetsResult listOffsets(Map<TopicPartition, OffsetSpec> asked, ListOffsetsOptions options) {
        return new ListOffsetsResult(asked.keySet().stream().collect(toMap(partition -> partition, partition -> {
            MemoryTopic topic = kafka.topics.get(partition.topic());
            long offset;
            if (asked.get(partition) instanceof OffsetSpec.EarliestSpec) {
                offset = topic.starts.get(partition.partition());
            } else if (!(asked.get(partition) instanceof OffsetSpec.LatestSpec)) {
                throw new UnsupportedOperationException("offsets by time");
            } else if (options.isolationLevel() == IsolationLevel.READ_COMMITTED) {
                offset = topic.stableEnd(partition.partition());
            } else {
                offset = topic.end(partition.partition());
            }
            return completedFuture(new ListOffsetsResult.ListOffsetsResultInfo(offset, -1, Optional.empty()));
        })));
    }

    public ListGroupsResult listGroups() throws ReflectiveOperationException {
        return result(
                ListGroupsResult.class,
                completedFuture(kafka.activeGroups.stream()
                        .map(group ->
                                new GroupListing(group, Optional.empty(), "consumer", Optional.of(GroupState.STABLE)))
                        .toList()));
    }

    public ListConsumerGroupOffsetsResult listConsumerGroupOffsets(String group) throws ReflectiveOperationException {
        return result(
                ListConsumerGroupOffsetsResult.class,
                Map.of(CoordinatorKey.byGroupId(group), completedFuture(kafka.offsets(group))));
    }

    public AlterConsumerGroupOffsetsResult alterConsumerGroupOffsets(
            String group, Map<TopicPartition, OffsetAndMetadata> offsets) throws ReflectiveOperationException {
        kafka.offsets(group).putAll(offsets);
        return result(AlterConsumerGroupOffsetsResult.class, completedFuture(Map.of()));
    }

    public DeleteTopicsResult deleteTopics(Collection<String> names) throws ReflectiveOperationException {
        kafka.topics.keySet().removeAll(names);
        return result(DeleteTopicsResult.class, null, Map.of());
    }

    public ListTopicsResult listTopics() throws ReflectiveOperationException {
        return result(
                ListTopicsResult.class,
                completedFuture(kafka.topics.entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey,
                                topic -> new TopicListing(topic.getKey(), topic.getValue().id, false)))));
    }
}
