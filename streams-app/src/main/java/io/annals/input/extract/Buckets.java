package io.annals.input.extract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import io.annals.history.model.Key;
import io.annals.input.rows.TextRow;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Entries in a temporary file, in groups, so that one group at a time can be compared in memory. The
 * file has no name, so a killed process leaves nothing, and it is made only once a group outgrows its buffer. Many threads may read it, while none adds.
 */
final class Buckets implements Closeable {
    static final int COUNT = 256;

    private static final int CHUNK_BYTES = 32 << 10;
    private static final int ENTRY_BYTES = 2 * Integer.BYTES + 3 * Long.BYTES;

    /**
     * A key, with as much of its row as is known.
     *
     * @param index how many rows came before it
     * @param number the row's, as {@link RowSource#place} takes it
     */
    record Entry(Key key, long hash, long index, long number, TextRow row) {
        private static final TextRow NO_ROW = new TextRow(new byte[0]);

        Entry(Key key, long hash) {
            this(key, hash, 0, 0, NO_ROW);
        }
    }

    private record Chunk(long position, int length) {}

    private final Path folder;
    private final @Nullable ByteBuffer[] buffers = new ByteBuffer[COUNT];
    private final List<List<Chunk>> chunks =
            Stream.<List<Chunk>>generate(ArrayList::new).limit(COUNT).toList();
    private @Nullable FileChannel file;
    private long fileEnd;
    private long size;

    Buckets(Path folder) {
        this.folder = folder;
    }

    long size() {
        return size;
    }

    /** What it has on disk. */
    long bytes() {
        return fileEnd;
    }

    /** Adds an entry to its key's bucket. */
    void add(Entry entry) {
        // The top bits, since a bucket's keys go into a HashMap, which uses the bottom ones.
        add((entry.key.text().hashCode() * 0x9e3779b9) >>> 24, entry);
    }

    /** Adds an entry so that the buckets are in the order of the rows. A table's index takes keys much faster in order. */
    void addInOrder(Entry entry, long rows) {
        add((int) (entry.index * COUNT / rows), entry);
    }

    private void add(int bucket, Entry entry) {
        byte[] key = entry.key.text().getBytes(UTF_8);
        byte[] row = entry.row.bytes();
        int length = ENTRY_BYTES + key.length + row.length;
        ByteBuffer buffer = buffers[bucket];
        if (buffer == null) {
            buffer = buffers[bucket] = ByteBuffer.allocate(CHUNK_BYTES);
        }
        if (buffer.remaining() < length) {
            flush(bucket, buffer);
        }
        ByteBuffer target = length > CHUNK_BYTES ? ByteBuffer.allocate(length) : buffer;
        target.putInt(key.length)
                .put(key)
                .putLong(entry.hash)
                .putLong(entry.index)
                .putLong(entry.number)
                .putInt(row.length)
                .put(row);
        if (length > CHUNK_BYTES) {
            flush(bucket, target);
        }
        size++;
    }

    private void flush(int bucket, ByteBuffer buffer) {
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile(folder, "extract", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            chunks.get(bucket).add(new Chunk(fileEnd, buffer.position()));
            for (buffer.flip(); buffer.hasRemaining(); ) {
                fileEnd += file.write(buffer, fileEnd);
            }
            buffer.clear();
        } catch (IOException failure) {
            throw failed(failure);
        }
    }

    /** Hands on a bucket's entries in the order in which they were added. */
    void forEach(int bucket, Consumer<Entry> each) {
        for (Chunk chunk : chunks.get(bucket)) {
            ByteBuffer bytes = ByteBuffer.allocate(chunk.length);
            try {
                while (bytes.hasRemaining()) {
                    if (requireNonNull(file).read(bytes, chunk.position + bytes.position()) < 0) {
                        throw new EOFException();
                    }
                }
            } catch (IOException failure) {
                throw failed(failure);
            }
            read(bytes.flip(), each);
        }
        ByteBuffer rest = buffers[bucket];
        if (rest != null) {
            read(rest.duplicate().flip(), each);
        }
    }

    void forEach(Consumer<Entry> each) {
        IntStream.range(0, COUNT).forEach(bucket -> forEach(bucket, each));
    }

    private static void read(ByteBuffer bytes, Consumer<Entry> each) {
        while (bytes.hasRemaining()) {
            each.accept(new Entry(
                    new Key(new String(take(bytes), UTF_8)),
                    bytes.getLong(),
                    bytes.getLong(),
                    bytes.getLong(),
                    new TextRow(take(bytes))));
        }
    }

    private static byte[] take(ByteBuffer bytes) {
        byte[] taken = new byte[bytes.getInt()];
        bytes.get(taken);
        return taken;
    }

    private Problem failed(IOException failure) {
        return Problem.stop("cannot work in " + folder + ", whose disk needs room for the whole extract: "
                + Problem.describe(failure));
    }

    @Override
    public void close() throws IOException {
        IOUtils.close(file);
    }
}
