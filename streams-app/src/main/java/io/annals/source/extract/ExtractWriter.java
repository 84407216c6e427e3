package io.annals.source.extract;

import io.annals.base.Meter;
import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.deployment.Control;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.deployment.Turn;
import io.annals.deployment.journal.Journal;
import io.annals.deployment.journal.JournalWriter;
import io.annals.deployment.journal.Transactions;
import io.annals.input.extract.Difference;
import io.annals.kafka.Topic;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;

/** Writes an extract's changes with its entries in the control topic, all or nothing: in one transaction, or by way of a {@link Journal}. */
final class ExtractWriter {
    private final Services services;
    private final Topic changes;
    private final Transactions transactions;
    private final Journal journal;

    ExtractWriter(Services services, HistoryNames names, Turn turn, Topic changes) {
        this.services = services;
        this.changes = changes;
        transactions = new Transactions(turn);
        journal = new Journal(services, names, transactions);
    }

    /** After this the extract counts. If it went to the journal, it returns what {@link #finish} must still publish. */
    Optional<Control.Unfinished> write(Difference difference, List<ProducerRecord<byte[], byte[]>> entries) {
        JournalWriter large =
                journal.begin(difference.size(), difference.bytes()).orElse(null);
        if (large == null) {
            writeAtOnce(difference, entries);
            return Optional.empty();
        }
        sendChanges(difference, "writing the journal, records", large::add);
        large.beginLastPart();
        entries.forEach(large::add);
        Control.Unfinished whole = large.close(changes);
        journal.note(whole);
        transactions.commit();
        return Optional.of(whole);
    }

    private void writeAtOnce(Difference difference, List<ProducerRecord<byte[], byte[]>> entries) {
        try {
            sendChanges(difference, "writing the changes", transactions::send);
            // The control topic's readers wait at an open transaction, so its entries go last.
            transactions.open().flush();
            entries.forEach(transactions::send);
            transactions.commit();
        } catch (KafkaException failure) {
            if (transactions.isOverdue()) {
                throw Problem.stop(String.format(
                        Locale.ROOT,
                        "its %,d changes could not be written within %s. Raise the brokers' transaction.max.timeout.ms",
                        difference.size(),
                        Terminal.spell(transactions.limit())));
            }
            throw failure;
        }
    }

    private void sendChanges(Difference difference, String step, Consumer<ProducerRecord<byte[], byte[]>> send) {
        Meter meter = services.meter(step, difference.size());
        difference.forEach(change -> {
            meter.add(1);
            send.accept(new ProducerRecord<>(changes.name(), 0, change.key(), change.value(), change.headers()));
        });
    }

    Optional<Control.Unfinished> unfinished() {
        return journal.unfinished();
    }

    /**
     * Publishes what is left of an extract, and returns whether it could. If not, it gives the extract up, and writes the
     * records that {@code loss} makes of the reason.
     */
    boolean finish(Control.Unfinished left, Function<String, List<ProducerRecord<byte[], byte[]>>> loss) {
        boolean isSameTopic = changes.id().equals(left.historyTopic());
        boolean isWhole = isSameTopic && journal.publish(left);
        if (!isWhole) {
            loss.apply("an extract was cut off half-way, and "
                            + (isSameTopic
                                    ? "the rest of it has gone from " + journal.name()
                                    : changes.name() + " has been made again")
                            + ". The keys that it had not reached get their changes with the next extract")
                    .forEach(transactions::send);
        }
        journal.end();
        return isWhole;
    }
}
