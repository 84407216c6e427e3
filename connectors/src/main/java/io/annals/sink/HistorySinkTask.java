package io.annals.sink;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.annals.schema.registry.Registry;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** Hands each topic's records to its {@link TopicLoad}. */
public final class HistorySinkTask extends SinkTask {
    /** How soon an outage is tried again, or a restored database noticed, when no records come. */
    private static final Duration IDLE = Duration.ofSeconds(2);

    private record Started(
            SinkSettings settings,
            HikariDataSource database,
            @Nullable Registry registry) {}

    private final Map<String, TopicLoad> loads = new HashMap<>();
    private @Nullable Started started;

    /** Connect makes it by reflection. */
    public HistorySinkTask() {}

    @Override
    public String version() {
        return HistorySinkConnector.release();
    }

    @Override
    public void start(Map<String, String> properties) {
        SinkSettings settings = SinkSettings.checked(properties);
        started = new Started(settings, settings.pool(), settings.registry());
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
        Started task = requireNonNull(started);
        for (TopicPartition partition : partitions) {
            loads.computeIfAbsent(
                            partition.topic(),
                            topic -> new TopicLoad(
                                    topic, task.settings.table(topic), task.database, task.registry, context))
                    .assign(partition);
        }
        loads.values().forEach(TopicLoad::seekIfLost);
        context.timeout(IDLE.toMillis());
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
        partitions.forEach(partition ->
                loads.computeIfPresent(partition.topic(), (topic, load) -> load.revoke(partition) ? load : null));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
        Map<String, List<SinkRecord>> byTopic = records.stream().collect(Collectors.groupingBy(SinkRecord::topic));
        loads.forEach((topic, load) -> load.put(byTopic.getOrDefault(topic, List.of())));
        context.timeout(IDLE.toMillis());
    }

    /** Only so that the usual tools can show the lag: the database says where to read. */
    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> delivered) {
        Map<TopicPartition, OffsetAndMetadata> stored = new HashMap<>();
        loads.values()
                .forEach(load -> load.stored().forEach((partition, offset) -> {
                    if (delivered.containsKey(partition)
                            && offset <= delivered.get(partition).offset()) {
                        stored.put(partition, new OffsetAndMetadata(offset));
                    }
                }));
        return stored;
    }

    @Override
    public void stop() {
        if (started != null) {
            started.database.close();
        }
    }
}
