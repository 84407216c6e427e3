package io.annals.deployment.journal;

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
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * The topic that holds an amendment or an extract which is too large for one transaction. Once the control topic names
 * the journal, the work has been decided for good: {@link #publish} sends it on piece by piece, and any process can go on
 * where another was killed. It is for the holder of a turn.
 */
public final class Journal {
    private static final Duration POLL = Duration.ofMillis(50);

    private final Services services;
    private final HistoryNames names;
    private final Transactions transactions;
    private final Control.Work work;

    public Journal(Services services, HistoryNames names, Transactions transactions) {
        this.services = services;
        this.names = names;
        this.transactions = transactions;
        work = transactions.turn().work();
    }

    public String name() {
        return names.journal(work);
    }

    /** Empty if so much fits in one transaction; also, with a warning, if the cluster does not let Annals have the topic. */
    public Optional<JournalWriter> begin(long records, long bytes) {
        // Work that was cut off before its commit has left its journal.
        clear();
        if (transactions.holds(records, bytes)) {
            return Optional.empty();
        }
        TopicSpec spec = TopicSpec.log(name(), 1, services.config().maxStoredBytes(), null);
        try {
            return Optional.of(new JournalWriter(
                    services,
                    transactions,
                    services.cluster().maker().ensure(List.of(spec)).get(0)));
        } catch (Problem | KafkaException refused) {
            if (Failure.of(refused) != Failure.FATAL) {
                throw refused;
            }
            services.messages()
                    .warn("the topic " + spec + " cannot be made, so this large "
                            + (work == Control.Work.AMENDMENT ? "amendment" : "extract")
                            + " must fit in one transaction");
            return Optional.empty();
        }
    }

    /** Returns what a process that was killed has left to publish. */
    public Optional<Control.Unfinished> unfinished() {
        services.control().log().catchUp();
        return Control.unfinished(services.control().log(), names.history().id(), work);
    }

    /** Adds to the open transaction the entry by which the journal counts. Null says that nothing is left. */
    public void note(Control.@Nullable Unfinished left) {
        transactions.send(services.control().unfinishedRecord(names.history().id(), work, left));
    }

    /** Publishes what is left, and leaves the last transaction to {@link #end}. Returns false if the journal no longer has all of it. */
    public boolean publish(Control.Unfinished left) {
        Topics topics = services.cluster().topics();
        return topics.find(name())
                .filter(found -> found.id().equals(left.journalTopic())
                        && topics.starts(found).getOrDefault(0, 0L) <= left.next()
                        && topics.ends(found).getOrDefault(0, 0L) >= left.end())
                .map(found -> publish(found, left))
                .orElse(false);
    }

    private boolean publish(Topic topic, Control.Unfinished left) {
        Meter meter = services.meter("publishing, records", left.records());
        TopicReader reader = services.cluster().reader();
        AtomicLong done = new AtomicLong();
        Consumer<ProducerRecord<byte[], byte[]>> send = record -> {
            transactions.send(record);
            meter.add(1);
            done.incrementAndGet();
        };
        Consumer<ConsumerRecord<byte[], byte[]>> sendAll =
                part -> PackedRecords.unpack(part.value(), any -> true, send);
        LongConsumer commitUpTo = next -> {
            // The control topic's readers wait at an open transaction, so its record goes last.
            transactions.open().flush();
            note(left.from(next, done.get()));
            transactions.commit();
        };
        reader.readAll(topic, Map.of(0, left.next()), Map.of(0, left.lastPart()), part -> {
            sendAll.accept(part);
            if (transactions.isDue()) {
                commitUpTo.accept(part.offset() + 1);
            }
        });
        commitUpTo.accept(left.lastPart());
        reader.readAll(topic, Map.of(0, left.lastPart()), Map.of(0, left.end()), sendAll);
        if (done.get() != left.records()) {
            transactions.abort();
        }
        return done.get() == left.records();
    }

    /** Commits that nothing is left to publish, and returns once the control topic shows that. */
    public void end() {
        note(null);
        transactions.commit();
        clear();
        while (transactions.turn().isHeld() && unfinished().isPresent()) {
            services.shutdown().await(POLL);
            services.shutdown().throwIfRequested();
        }
    }

    /** Removes what the journal holds, if anything: an erasure would not reach those rows. A topic that someone else has made stays. */
    private void clear() {
        Topics topics = services.cluster().topics();
        Topic topic;
        try {
            topic = topics.find(name()).orElse(null);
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
                    .warn("the topic " + name()
                            + " has rows of the history that are no longer needed. Delete it, since Annals cannot: "
                            + Problem.describe(refused));
        }
    }
}
