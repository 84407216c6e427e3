package io.annals.engine.amend.publish;

import io.annals.deployment.journal.PackedRecords;
import io.annals.history.model.Key;
import io.annals.state.Scratch;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The records that an amendment has decided to publish, on disk. A key that is decided again loses its earlier ones. For one thread. */
public final class DecidedRecords {
    private final Scratch scratch;

    /** The round in which every key was last decided. */
    private long wholeRound;

    private long round;
    private long packs;
    private long records;
    private long bytes;

    public DecidedRecords(Scratch scratch) {
        this.scratch = scratch;
    }

    /** Forgets all so far, since every key is decided next. */
    public void startOver() {
        wholeRound = ++round;
        records = 0;
        bytes = 0;
    }

    /** Starts a round in which some keys are decided again. */
    public void nextRound() {
        round++;
    }

    /** Forgets the key's records of earlier rounds. */
    public void forget(Key key) {
        scratch.put(Scratch.Space.DECIDED_AGAIN, key.text(), Scratch.numbers(round));
    }

    public void add(KeyRecords some) {
        PackedRecords packed = some.packed();
        if (packed.records() > 0) {
            scratch.put(Scratch.Space.DECIDED, Scratch.numbers(wholeRound, round, packs++), packed.bytes());
            records += packed.records();
            bytes += packed.size();
        }
    }

    /** Counts those that were forgotten too, as does {@link #bytes}. */
    long count() {
        return records;
    }

    long bytes() {
        return bytes;
    }

    void forEach(Consumer<ProducerRecord<byte[], byte[]>> each) {
        boolean anyAgain;
        try (Scratch.Cursor again = scratch.scan(Scratch.Space.DECIDED_AGAIN, new byte[0])) {
            anyAgain = again.hasNext();
        }
        try (Scratch.Cursor cursor = scratch.scan(Scratch.Space.DECIDED, Scratch.numbers(wholeRound))) {
            while (cursor.hasNext()) {
                long own = ByteBuffer.wrap(cursor.name()).getLong(Long.BYTES);
                PackedRecords.unpack(cursor.take(), key -> !anyAgain || lastRound(key) <= own, each);
            }
        }
    }

    private long lastRound(String key) {
        byte[] stored = scratch.get(Scratch.Space.DECIDED_AGAIN, key);
        return stored == null ? 0 : ByteBuffer.wrap(stored).getLong();
    }
}
