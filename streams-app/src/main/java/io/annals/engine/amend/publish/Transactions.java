package io.annals.engine.amend.publish;

import io.annals.deployment.Turn;
import java.time.Duration;
import java.util.concurrent.Future;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends records in transactions that each end well within the brokers' limit. For one thread. */
final class Transactions {
    /** Each commit makes the producer wait, and each open transaction makes readers wait. */
    private static final Duration USUAL_LENGTH = Duration.ofSeconds(3);

    private static final int SHARE_OF_LIMIT = 5;

    private final Producer<byte[], byte[]> producer;
    private final Duration limit;
    private boolean isOpen;
    private long began;

    Transactions(Turn turn) {
        producer = turn.producer();
        limit = turn.longestTransaction();
    }

    /** Whether so much is sure to fit in one transaction: 2,000 records or 2 MB a second is a small part of what a slow machine sends. */
    boolean holds(long records, long bytes) {
        return records <= 2 * limit.toMillis() && bytes <= 2000 * limit.toMillis();
    }

    /** Returns the producer, with a transaction open. */
    Producer<byte[], byte[]> open() {
        if (!isOpen) {
            producer.beginTransaction();
            isOpen = true;
            began = System.nanoTime();
        }
        return producer;
    }

    void send(ProducerRecord<byte[], byte[]> record) {
        // A failure fails the commit.
        Future<?> unused = open().send(record);
    }

    boolean isDue() {
        return hasLasted(ObjectUtils.min(USUAL_LENGTH, limit.dividedBy(SHARE_OF_LIMIT)));
    }

    /** Whether the brokers may have aborted the open transaction for its length. */
    boolean isOverdue() {
        return hasLasted(limit);
    }

    private boolean hasLasted(Duration length) {
        return isOpen && System.nanoTime() - began >= length.toNanos();
    }

    Duration limit() {
        return limit;
    }

    void commit() {
        open().commitTransaction();
        isOpen = false;
    }
}
