package io.annals.deployment.journal;

import io.annals.deployment.Turn;
import java.time.Duration;
import java.util.concurrent.Future;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends records in transactions that each end well within the brokers' limit. For one thread. */
public final class Transactions {
    /** Each commit makes the producer wait, and each open transaction makes readers wait. */
    private static final Duration USUAL_LENGTH = Duration.ofSeconds(3);

    private static final int SHARE_OF_LIMIT = 5;

    private final Turn turn;
    private final Producer<byte[], byte[]> producer;
    private final Duration limit;
    private boolean isOpen;
    private long began;

    public Transactions(Turn turn) {
        this.turn = turn;
        producer = turn.producer();
        limit = turn.longestTransaction();
    }

    Turn turn() {
        return turn;
    }

    /** Whether so much is sure to fit in one transaction: 2,000 records or 2 MB a second is a small part of what a slow machine sends. */
    boolean holds(long records, long bytes) {
        return records <= 2 * limit.toMillis() && bytes <= 2000 * limit.toMillis();
    }

    /** Returns the producer, with a transaction open. */
    public Producer<byte[], byte[]> open() {
        if (!isOpen) {
            producer.beginTransaction();
            isOpen = true;
            began = System.nanoTime();
        }
        return producer;
    }

    public void send(ProducerRecord<byte[], byte[]> record) {
        // A failure fails the commit.
        Future<?> unused = open().send(record);
    }

    boolean isDue() {
        return hasLasted(ObjectUtils.min(USUAL_LENGTH, limit.dividedBy(SHARE_OF_LIMIT)));
    }

    /** Whether the brokers may have aborted the open transaction for its length. */
    public boolean isOverdue() {
        return hasLasted(limit);
    }

    private boolean hasLasted(Duration length) {
        return isOpen && System.nanoTime() - began >= length.toNanos();
    }

    public Duration limit() {
        return limit;
    }

    void abort() {
        open().abortTransaction();
        isOpen = false;
    }

    public void commit() {
        open().commitTransaction();
        isOpen = false;
    }
}
