package io.annals.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.RocksObject;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** A sorted map on disk, for as long as one command runs. What a killed command left is removed by its next run. For many threads. */
public final class Scratch implements AutoCloseable {
    /** Keeps the users of one scratch store apart. It is the first byte of each entry's name. */
    public enum Space {
        KEY_DATA,
        OWN_IDS,
        OTHER_IDS,
        IMPORTED_IDS,
        RECORDS,
        MOVES,
        OLD_KEY_ROWS,
        TOPIC_ROWS,
        LAST_ROWS,
        SUSPECTS,
        CHECKED,
        TOUCHED,
        DECIDED,
        DECIDED_AGAIN
    }

    private static final int BATCH_BYTES = 256 << 10;

    /** Most entries are read once, so merging files sooner would cost more than it saves. */
    private static final int UNMERGED_FILES = 48;

    private final Path directory;
    private final BloomFilter filter;
    private final LRUCache cache;
    private final Options options;
    private final WriteOptions unlogged;
    private final RocksDB database;

    /** What has been put and not yet written. One call for many entries is cheaper. */
    private final WriteBatch batch;

    private int batchBytes;

    public Scratch(Path dataDir, String name) throws IOException {
        RocksDB.loadLibrary();
        Path work = dataDir.resolve("work");
        // It holds the source's rows.
        Files.createDirectories(
                work, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        directory = work.resolve(name);
        filter = new BloomFilter(10);
        cache = new LRUCache(64 << 20);
        unlogged = new WriteOptions().setDisableWAL(true);
        batch = new WriteBatch();
        options = new Options()
                .setCreateIfMissing(true)
                .setLevel0FileNumCompactionTrigger(UNMERGED_FILES)
                .setMaxBytesForLevelBase(UNMERGED_FILES * (64L << 20))
                .setLevel0SlowdownWritesTrigger(4 * UNMERGED_FILES)
                .setLevel0StopWritesTrigger(8 * UNMERGED_FILES)
                .setAvoidFlushDuringShutdown(true)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setFilterPolicy(filter)
                        .setBlockCache(cache)
                        .setBlockSize(16 << 10));
        try {
            RocksDB.destroyDB(directory.toString(), options);
            database = RocksDB.open(options, directory.toString());
        } catch (RocksDBException locked) {
            closeSettings();
            throw Problem.stop("cannot use " + directory + ". If the same command is running already, wait for it: "
                    + locked.getMessage());
        }
    }

    /** Makes a name that sorts as the numbers do, provided that none is negative. */
    public static byte[] numbers(long... numbers) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * numbers.length);
        bytes.asLongBuffer().put(numbers);
        return bytes.array();
    }

    @SuppressWarnings("EnumOrdinal") // No entry outlives the process.
    private static byte[] entry(Space space, byte[] name) {
        byte[] entry = new byte[1 + name.length];
        entry[0] = (byte) space.ordinal();
        System.arraycopy(name, 0, entry, 1, name.length);
        return entry;
    }

    public void put(Space space, String name, byte @Nullable [] value) {
        put(space, name.getBytes(UTF_8), value);
    }

    /** A null value removes the entry. */
    public synchronized void put(Space space, byte[] name, byte @Nullable [] value) {
        try {
            if (value == null) {
                batch.delete(entry(space, name));
            } else {
                batch.put(entry(space, name), value);
            }
        } catch (RocksDBException failure) {
            throw failed(failure);
        }
        batchBytes += 1 + name.length + ArrayUtils.getLength(value);
        if (batchBytes >= BATCH_BYTES) {
            flush();
        }
    }

    private synchronized void flush() {
        if (batchBytes > 0) {
            try {
                database.write(unlogged, batch);
            } catch (RocksDBException failure) {
                throw failed(failure);
            }
            batch.clear();
            batchBytes = 0;
        }
    }

    public byte @Nullable [] get(Space space, String name) {
        return get(space, name.getBytes(UTF_8));
    }

    public byte @Nullable [] get(Space space, byte[] name) {
        flush();
        try {
            return database.get(entry(space, name));
        } catch (RocksDBException failure) {
            throw failed(failure);
        }
    }

    private Problem failed(RocksDBException failure) {
        return Problem.of(
                "cannot work in " + directory + ". Give data_dir a disk with room for the history and its input",
                failure);
    }

    /** Returns the entries whose names start with the prefix, in order. Later writes do not show. */
    public Cursor scan(Space space, byte[] prefix) {
        flush();
        return new Cursor(space, prefix);
    }

    /** Hands on each entry of a space whose names are {@link #numbers}, in order. */
    public void forEach(Space space, BiConsumer<long[], byte[]> each) {
        try (Cursor cursor = scan(space, new byte[0])) {
            while (cursor.hasNext()) {
                long[] numbers = new long[cursor.name().length / Long.BYTES];
                ByteBuffer.wrap(cursor.name()).asLongBuffer().get(numbers);
                each.accept(numbers, cursor.take());
            }
        }
    }

    public final class Cursor implements AutoCloseable {
        private final RocksIterator entries = database.newIterator();
        private final Space space;
        private byte[] prefix;
        private byte @Nullable [] name;

        private Cursor(Space space, byte[] first) {
            this.space = space;
            prefix = entry(space, first);
            entries.seek(prefix);
            look();
        }

        /** Goes on with the entries of another prefix, as they were when the scan began. */
        public void restart(byte[] other) {
            prefix = entry(space, other);
            entries.seek(prefix);
            look();
        }

        private void look() {
            byte[] found = entries.isValid() ? entries.key() : null;
            name = found != null && ArrayUtils.startsWith(found, prefix)
                    ? Arrays.copyOfRange(found, 1, found.length)
                    : null;
            if (found == null) {
                try {
                    // A failed read looks like the end, and the keys after it would seem not to exist.
                    entries.status();
                } catch (RocksDBException failure) {
                    throw failed(failure);
                }
            }
        }

        public boolean hasNext() {
            return name != null;
        }

        public byte[] name() {
            return requireNonNull(name);
        }

        /** Returns the value, and moves on. */
        public byte[] take() {
            byte[] value = entries.value();
            entries.next();
            look();
            return value;
        }

        @Override
        public void close() {
            entries.close();
        }
    }

    @Override
    public void close() {
        database.close();
        try {
            RocksDB.destroyDB(directory.toString(), options);
        } catch (RocksDBException failure) {
            throw failed(failure);
        } finally {
            closeSettings();
        }
    }

    private void closeSettings() {
        List.of(batch, unlogged, options, filter, cache).forEach(RocksObject::close);
    }
}
