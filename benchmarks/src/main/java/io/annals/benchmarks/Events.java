package io.annals.benchmarks;

import io.annals.kafka.Topic;
import io.annals.schema.registry.Registry;
import io.annals.schema.topic.HistoryHeaders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The records that Debezium sends to a topic for changes to {@link Orders}. For one thread. */
final class Events {
    private static final List<Header> CONTEXT = List.of(
            HistoryHeaders.header("__debezium.context.connectorLogicalName", "shop"),
            HistoryHeaders.header("__debezium.context.taskId", "0"),
            HistoryHeaders.header("__debezium.context.connectorName", "postgresql"),
            HistoryHeaders.header("__debezium.context.runId", new UUID(1, 1).toString()));

    private final Topic topic;
    private final Orders orders;
    private final Encoding keys;
    private final Encoding values;

    /** JSON with schemas, or with a registry Avro. */
    Events(Topic topic, int columns, @Nullable Registry registry) {
        this.topic = topic;
        orders = new Orders(columns);
        keys = registry == null
                ? new JsonEncoding(Orders.KEY)
                : new AvroEncoding(Orders.KEY, registry, topic.name() + "-key");
        values = registry == null
                ? new JsonEncoding(orders.envelope())
                : new AvroEncoding(orders.envelope(), registry, topic.name() + "-value");
    }

    Events(Topic topic) {
        this(topic, Orders.COLUMNS, null);
    }

    Topic topic() {
        return topic;
    }

    /** Returns its partition. A failure shows when a transaction commits, or else as a missing version. */
    int send(Producer<byte[], byte[]> producer, Change change) {
        try {
            byte[] key = keys.bytes(List.of(change.id()));
            int partition = Topic.hash(key) % topic.partitions();
            Future<?> unused = producer.send(
                    new ProducerRecord<>(topic.name(), partition, key, values.bytes(orders.event(change)), CONTEXT));
            if (change.deletes()) {
                Future<?> unusedToo = producer.send(new ProducerRecord<>(topic.name(), partition, key, null, CONTEXT));
            }
            return partition;
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
