package io.annals.kafka;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** A topic as the cluster has it. One that is deleted and made again has another id. */
public record Topic(String name, String id, int partitions) {
    public TopicPartition partition(int partition) {
        return new TopicPartition(name, partition);
    }

    public List<TopicPartition> all() {
        return IntStream.range(0, partitions).mapToObj(this::partition).toList();
    }
}
