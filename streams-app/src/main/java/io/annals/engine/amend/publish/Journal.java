package io.annals.engine.amend.publish;

import io.annals.base.HistoryId;
import io.annals.base.Meter;
import io.annals.base.Problem;
import io.annals.config.SettingTable;
import io.annals.deployment.Control;
import io.annals.deployment.Failure;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.kafka.Topic;
import io.annals.kafka.TopicReader;
import io.annals.kafka.TopicSpec;
import io.annals.kafka.Topics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;

/**
 * Holds an amendment that is too large for one transaction, in a topic of its own. Once the control topic names the
 * journal, the amendment has been decided for good: {@link #finish} publishes it piece by piece, and any process can go
 * on where another was killed.
 */
final class Journal {
    private static final int PACK_BYTES = 256 << 10;

    /** Room in a record for its headers, and for those of its batch. */
    private static final int HEADERS = 1 << 10;

    private final Services services;
    private final Transactions transactions;
    private final Topic topic;
    private final long first;
    private final int maxBytes;
    private PackedRecords pack = new PackedRecords();
    private long records;
    private long lastPart;

    private Journal(Services services, Transactions transactions, Topic topic) {
        this.services = services;
        this.transactions = transactions;
        this.topic = topic;
        maxBytes = services.config().maxStoredBytes();
        first = end();
    }

    /** Empty, with a warning, if the cluster does not let Annals have the topic. */
    static Optional<Journal> open(Services services, HistoryNames names, Transactions transactions) {
        TopicSpec spec = TopicSpec.log(names.journal(), 1, services.config().maxStoredBytes(), null);
        try {
            return Optional.of(new Journal(
                    services,
                    transactions,
                    services.cluster().maker().ensure(List.of(spec)).get(0)));
        } catch (Problem | KafkaException refused) {
            if (Failure.of(refused) != Failure.FATAL) {
                throw refused;
            }
            services.messages()
                    .warn("the topic " + spec + " cannot be made, so this large amendment must fit in one transaction");
            return Optional.empty();
        }
    }

    private long end() {
        return services.cluster().topics().ends(topic).getOrDefault(0, 0L);
    }

    void add(ProducerRecord<byte[], byte[]> record) {
        int size = ArrayUtils.getLength(record.key()) + ArrayUtils.getLength(record.value());
        // Found later, it would keep the amendment from ever being finished.
        if (size > maxBytes - HEADERS) {
            throw Problem.stop(
                    "a version would be too large for the history's topics. Nothing was changed. Raise max_record_size");
        }
        if (pack.size() + size > Math.min(PACK_BYTES, maxBytes / 2)) {
            flush();
        }
        pack.add(record);
        records++;
    }

    private void flush() {
        if (pack.records() > 0) {
            transactions.send(new ProducerRecord<>(topic.name(), 0, null, pack.bytes()));
            pack = new PackedRecords();
        }
        if (transactions.isDue()) {
            transactions.commit();
        }
    }

    private long commit() {
        flush();
        transactions.open().flush();
        long end = end();
        transactions.commit();
        return end;
    }

    /** What is added from here on is published in one transaction, the last. */
    void beginLastPart() {
        lastPart = commit();
    }

    /** Ends the writing, and returns what the control topic must have for the journal to count. */
    Control.Unfinished close(String command, Topic output) {
        return new Control.Unfinished(command, output.id(), topic.id(), first, lastPart, commit(), records);
    }

    /** Publishes what is left of an amendment. The caller must have the history's turn. */
    static void finish(Services services, HistoryNames names, Transactions transactions, Control.Unfinished left) {
        Control control = services.control();
        HistoryId history = names.history().id();
        Topics topics = services.cluster().topics();
        // If the history topic has gone, so has all that was published, and recover starts from the table.
        if (topics.find(names.history().output().topic()).map(Topic::id).equals(Optional.of(left.historyTopic()))) {
            Topic topic = topics.find(names.journal())
                    .filter(found -> found.id().equals(left.journalTopic())
                            && topics.starts(found).getOrDefault(0, 0L) <= left.next()
                            && topics.ends(found).getOrDefault(0, 0L) >= left.end())
                    .orElseThrow(() -> lost(names, left));
            publish(services, names, transactions, topic, left);
        } else if (topics.nameOf(left.historyTopic()).isPresent()) {
            throw Problem.stop(names.history().name() + ": an amendment of "
                    + topics.nameOf(left.historyTopic()).orElseThrow() + " is unfinished. Change output_topic back");
        }
        transactions.send(control.unfinishedRecord(history, null));
        transactions.commit();
        clear(services, names);
    }

    private static Problem lost(HistoryNames names, Control.Unfinished left) {
        return Problem.stop(names.history().name() + ": annals " + left.command()
                + " was cut off half-way, and the rest of it has gone from " + names.journal()
                + ". The table still has the history from before. To go on from that, delete the topic "
                + names.history().output().topic() + " and run annals recover "
                + names.history().name());
    }

    /** Leaves the last part's transaction open. */
    private static void publish(
            Services services, HistoryNames names, Transactions transactions, Topic topic, Control.Unfinished left) {
        Meter meter = services.meter("publishing, records", left.records());
        TopicReader reader = services.cluster().reader();
        AtomicLong done = new AtomicLong();
        Consumer<ConsumerRecord<byte[], byte[]>> send =
                part -> PackedRecords.unpack(part.value(), any -> true, record -> {
                    transactions.send(record);
                    meter.add(1);
                    done.incrementAndGet();
                });
        LongConsumer commitUpTo = next -> {
            // The control topic's readers wait at an open transaction, so its record goes last.
            transactions.open().flush();
            transactions.send(
                    services.control().unfinishedRecord(names.history().id(), left.from(next, done.get())));
            transactions.commit();
        };
        reader.readAll(topic, Map.of(0, left.next()), Map.of(0, left.lastPart()), part -> {
            send.accept(part);
            if (transactions.isDue()) {
                commitUpTo.accept(part.offset() + 1);
            }
        });
        commitUpTo.accept(left.lastPart());
        reader.readAll(topic, Map.of(0, left.lastPart()), Map.of(0, left.end()), send);
        if (done.get() != left.records()) {
            throw lost(names, left);
        }
    }

    /** Removes what the journal holds, if anything: an erasure would not reach those rows. A topic that someone else has made stays. */
    static void clear(Services services, HistoryNames names) {
        Topics topics = services.cluster().topics();
        Topic topic;
        try {
            topic = topics.find(names.journal()).orElse(null);
        } catch (AuthorizationException neverUsed) {
            return;
        }
        try {
            if (topic != null && services.config().values().get(SettingTable.CREATE_TOPICS)) {
                topics.delete(topic.name());
            } else if (topic != null && !topics.starts(topic).equals(topics.ends(topic))) {
                topics.deleteBefore(topic, topics.ends(topic));
            }
        } catch (KafkaException refused) {
            services.messages()
                    .warn("the topic " + names.journal()
                            + " has rows of the history that are no longer needed. Delete it, since Annals cannot: "
                            + Problem.describe(refused));
        }
    }
}
