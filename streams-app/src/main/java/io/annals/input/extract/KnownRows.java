package io.annals.input.extract;

import io.annals.history.model.Key;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The keys that the last extract had, each with a hash of its row. They are on disk, so their number is not limited by the heap. Many threads may read them, while none adds. */
public final class KnownRows implements Closeable {
    /** Stands for the hash of a row whose values are not known, and so differ from any. */
    static final long UNKNOWN = 0;

    /** Stands for the hash of a row that has been deleted. No row has either. */
    static final long GONE = 1;

    /** The number of a table's rows and the sum of their hashes, which are the same for the same rows in any order. */
    public record Digest(long rows, long sum) {
        public static final Digest EMPTY = new Digest(0, 0);
    }

    private final Buckets sent;
    private final Buckets inHistory;
    private boolean isTrusted = true;

    /** @param folder where its temporary files go */
    public KnownRows(Path folder) {
        sent = new Buckets(folder);
        inHistory = new Buckets(folder);
    }

    /** Notes a change of the change topic. The hash is null for a delete. A key's last change counts. */
    public void put(Key key, @Nullable Long hash) {
        sent.add(new Buckets.Entry(key, hash == null ? GONE : hash));
    }

    /** Notes whether the history has a live version of the key, as it may of one that no extract has had. The last word counts. */
    public void putInHistory(Key key, boolean isLive) {
        inHistory.add(new Buckets.Entry(key, isLive ? UNKNOWN : GONE));
    }

    /** For when the history may not hold what the changes say. The next extract then sends each of its rows. */
    public void distrust() {
        isTrusted = false;
    }

    public boolean isTrusted() {
        return isTrusted;
    }

    /** Returns the keys of one bucket, with their hashes. */
    Map<Key, Long> bucket(int bucket) {
        Map<Key, Long> known = new HashMap<>();
        inHistory.forEach(bucket, entry -> apply(entry, known));
        if (isTrusted) {
            sent.forEach(bucket, entry -> apply(entry, known));
        } else {
            sent(bucket).keySet().forEach(key -> known.put(key, UNKNOWN));
        }
        return known;
    }

    private Map<Key, Long> sent(int bucket) {
        Map<Key, Long> known = new HashMap<>();
        sent.forEach(bucket, entry -> apply(entry, known));
        return known;
    }

    private static void apply(Buckets.Entry entry, Map<Key, Long> known) {
        if (entry.hash() == GONE) {
            known.remove(entry.key());
        } else {
            known.put(entry.key(), entry.hash());
        }
    }

    /** Called once an extract's changes have been {@link #put}, after which they tell of every key. */
    void trust() {
        isTrusted = true;
    }

    /** Hands on each key that the changes leave, with its hash. */
    public void forEach(ObjLongConsumer<Key> each) {
        IntStream.range(0, Buckets.COUNT).forEach(bucket -> sent(bucket).forEach(each::accept));
    }

    /** How many keys are known, from the changes or the history. */
    public long count() {
        return IntStream.range(0, Buckets.COUNT)
                .mapToLong(bucket -> bucket(bucket).size())
                .sum();
    }

    public Digest digest() {
        long[] totals = new long[2];
        forEach((key, hash) -> {
            totals[0]++;
            totals[1] += hash;
        });
        return new Digest(totals[0], totals[1]);
    }

    @Override
    public void close() throws IOException {
        IOUtils.close(sent, inHistory);
    }
}
