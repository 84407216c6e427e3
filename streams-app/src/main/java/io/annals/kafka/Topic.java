package io.annals.kafka;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** A topic as the cluster has it. One that is deleted and made again has another id. */
public record Topic(String name, String id, int partitions) {
    public TopicPartition partition(int partition) {
        return new TopicPartition(name, partition);
    }

    public List<TopicPartition> all() {
        return IntStream.range(0, partitions).mapToObj(this::partition).toList();
    }

    /** Kafka's default partitioner sends a key to this number's remainder by the partition count. */
    public static int hash(byte[] key) {
        return Utils.toPositive(Utils.murmur2(key));
    }
}
