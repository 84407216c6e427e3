package io.annals.deployment.journal;

import io.annals.base.Problem;
import io.annals.deployment.Control;
import io.annals.deployment.Services;
import io.annals.kafka.Topic;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Fills a {@link Journal}, in as many transactions as that takes. For one thread. */
public final class JournalWriter {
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

    JournalWriter(Services services, Transactions transactions, Topic topic) {
        this.services = services;
        this.transactions = transactions;
        this.topic = topic;
        maxBytes = services.config().maxStoredBytes();
        first = end();
    }

    private long end() {
        return services.cluster().topics().ends(topic).getOrDefault(0, 0L);
    }

    public void add(ProducerRecord<byte[], byte[]> record) {
        int size = ArrayUtils.getLength(record.key()) + ArrayUtils.getLength(record.value());
        // Found later, it would keep the work from ever being finished.
        if (size > maxBytes - HEADERS) {
            throw Problem.stop(
                    "a row would be too large for the history's topics. Nothing was changed. Raise max_record_size");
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
    public void beginLastPart() {
        lastPart = commit();
    }

    /** Ends the writing, and returns what the control topic must have for the journal to count. */
    public Control.Unfinished close(Topic target) {
        return new Control.Unfinished(
                transactions.turn().command(), target.id(), topic.id(), first, lastPart, commit(), records);
    }
}
