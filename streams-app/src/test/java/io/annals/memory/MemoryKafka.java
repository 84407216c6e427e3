package io.annals.memory;

import static java.util.stream.Collectors.toMap;

import io.annals.kafka.ClientFactory;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.memory.MemoryTopic.Fate;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A Kafka cluster in the heap, under Kafka's own mock clients. It is for testing logic. Whatever depends on how a real
 * broker commits, rebalances or compacts belongs in an integration test.
 */
public final class MemoryKafka implements ClientFactory {
    /** While it is set, every request times out. */
    public volatile boolean down;

    /** Is called before each transaction commits, and may throw as a broker would. */
    public volatile Runnable beforeCommit = () -> {};

    /** The brokers' transaction.max.timeout.ms. No transaction is ever aborted for its length. */
    public volatile int longestTransaction = Integer.MAX_VALUE;

    public final Set<String> activeGroups = ConcurrentHashMap.newKeySet();
    final Map<String, MemoryTopic> topics = new ConcurrentHashMap<>();
    private final Map<String, Map<TopicPartition, OffsetAndMetadata>> groups = new ConcurrentHashMap<>();
    private final Map<Object, MemoryProducer> transactional = new ConcurrentHashMap<>();

    public Cluster connect(int maxBytes) {
        return new Cluster(new Clients(Map.of("bootstrap.servers", "memory"), maxBytes, this), true);
    }

    /** It takes the place of any topic of that name, with a new id. */
    public void create(String topic, int partitions) {
        topics.put(topic, new MemoryTopic(partitions, Map.of()));
    }

    public boolean has(String topic) {
        return topics.containsKey(topic);
    }

    public void grow(String topic, int partitions) {
        topics.get(topic).grow(partitions);
    }

    public void expire(String topic, int partition, long before) {
        topics.get(topic).starts.put(partition, before);
    }

    public void send(ProducerRecord<byte[], byte[]> record) {
        topics.get(record.topic()).append(record, new AtomicReference<>(Fate.COMMITTED));
    }

    /** The partition's committed records from this offset on. */
    public List<ConsumerRecord<byte[], byte[]>> records(String topic, int partition, long from) {
        return topics.get(topic).committed(partition, from, topics.get(topic).stableEnd(partition));
    }

    public Map<TopicPartition, OffsetAndMetadata> offsets(String group) {
        return groups.computeIfAbsent(group, unused -> new ConcurrentHashMap<>());
    }

    /** Aborts the open transaction of each producer, and bars it from another. */
    public void fenceAll() {
        transactional.values().forEach(MemoryProducer::fence);
    }

    @Override
    public Admin admin(Map<String, Object> settings) {
        return MemoryAdmin.of(this);
    }

    @Override
    public Producer<byte[], byte[]> producer(Map<String, Object> settings) {
        MemoryProducer producer =
                new MemoryProducer((int) settings.getOrDefault(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 0));
        Optional.ofNullable(settings.get(ProducerConfig.TRANSACTIONAL_ID_CONFIG))
                .map(id -> transactional.put(id, producer))
                .ifPresent(MemoryProducer::fence);
        return producer;
    }

    @Override
    public Consumer<byte[], byte[]> consumer(Map<String, Object> settings) {
        return new MemoryConsumer();
    }

    private final class MemoryProducer extends MockProducer<byte[], byte[]> {
        private AtomicReference<Fate> fate = new AtomicReference<>(Fate.COMMITTED);
        private boolean fenced;

        MemoryProducer(int transactionTimeout) {
            super(true, null, new ByteArraySerializer(), new ByteArraySerializer());
            if (transactionTimeout > longestTransaction) {
                initTransactionException = new KafkaException("larger than transaction.max.timeout.ms");
            }
        }

        synchronized void fence() {
            fate.compareAndSet(Fate.OPEN, Fate.ABORTED);
            if (!closed() && !fenced) {
                fenced = true;
                fenceProducer();
            }
        }

        @Override
        public synchronized void beginTransaction() {
            super.beginTransaction();
            fate = new AtomicReference<>(Fate.OPEN);
        }

        @Override
        public synchronized Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, Callback callback) {
            // It throws if the producer is closed or fenced.
            Future<?> unused = super.send(record, null);
            ConsumerRecord<byte[], byte[]> stored = topics.get(record.topic()).append(record, fate);
            RecordMetadata place = new RecordMetadata(
                    new TopicPartition(stored.topic(), stored.partition()),
                    stored.offset(),
                    0,
                    stored.timestamp(),
                    -1,
                    -1);
            if (callback != null) {
                callback.onCompletion(place, null);
            }
            return CompletableFuture.completedFuture(place);
        }

        @Override
        public synchronized void commitTransaction() {
            beforeCommit.run();
            super.commitTransaction();
            fate.set(Fate.COMMITTED);
        }

        @Override
        public synchronized void abortTransaction() {
            super.abortTransaction();
            fate.set(Fate.ABORTED);
        }

        @Override
        public synchronized void close(Duration timeout) {
            fate.compareAndSet(Fate.OPEN, Fate.ABORTED);
            super.close(timeout);
        }
    }

    /** A subscriber gets all of its topic's partitions at its first poll. */
    private final class MemoryConsumer extends MockConsumer<byte[], byte[]> {
        MemoryConsumer() {
            super("none");
        }

        @Override
        public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
            if (assignment().isEmpty()) {
                String name = subscription().iterator().next();
                List<TopicPartition> all = new Topic(name, "", topics.get(name).partitions()).all();
                updateEndOffsets(all.stream()
                        .collect(toMap(each -> each, each -> topics.get(name).end(each.partition()))));
                rebalance(all);
            }
            Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
            for (TopicPartition partition : down ? Set.<TopicPartition>of() : assignment()) {
                MemoryTopic topic = topics.get(partition.topic());
                long from = position(partition);
                long until = topic.stableEnd(partition.partition());
                if (from < topic.starts.get(partition.partition()) || from > topic.end(partition.partition())) {
                    throw new OffsetOutOfRangeException(Map.of(partition, from));
                }
                if (from < until && !paused().contains(partition)) {
                    found.put(partition, topic.committed(partition.partition(), from, until));
                    seek(partition, until);
                }
            }
            found.values().removeIf(List::isEmpty);
            if (found.isEmpty()) {
                LockSupport.parkNanos(timeout.toNanos() / 20);
            }
            return new ConsumerRecords<>(found, Map.of());
        }
    }
}
