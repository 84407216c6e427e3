package io.annals.engine.stream;

import com.dynatrace.hash4j.hashing.Hashing;

/**
 * A Bloom filter of the names that a task has written. Where its store began empty, that tells most new keys without
 * asking RocksDB, which takes longer to miss than to find. A first snapshot has no other keys.
 */
final class WrittenNames {
    private final long[] words;

    WrittenNames(long bytes) {
        words = new long[Math.toIntExact(1 + bytes / Long.BYTES)];
    }

    void add(byte[] name) {
        long hash = Hashing.xxh3_64().hashBytesToLong(name);
        words[word(hash)] |= bits(hash);
    }

    boolean mayHave(byte[] name) {
        long hash = Hashing.xxh3_64().hashBytesToLong(name);
        return (words[word(hash)] & bits(hash)) == bits(hash);
    }

    private int word(long hash) {
        return (int) ((hash >>> Integer.SIZE) % words.length);
    }

    /** Three bits of one word. A shift takes only the lowest six bits of its distance. */
    private static long bits(long hash) {
        return (1L << hash) | (1L << (hash >>> 6)) | (1L << (hash >>> 12));
    }
}
