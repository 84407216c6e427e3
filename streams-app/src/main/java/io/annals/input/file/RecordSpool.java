package io.annals.input.file;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNullElse;

import io.annals.input.debezium.ChangeRecord;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** Keeps records in a temporary file, to be read back in order by this process only. Closing deletes the file. */
final class RecordSpool implements AutoCloseable {
    private static final int BUFFER = 1 << 16;

    /** @param table the number that the caller has given the record's table */
    record Entry(ChangeRecord record, int table, String place) {}

    private final FileChannel file;
    private final DataOutputStream out;
    private long count;

    /** The last value written or read. The next is stored less what it starts with too, which is its schema. */
    private byte[] last = new byte[0];

    RecordSpool() throws IOException {
        file = FileChannel.open(Files.createTempFile("annals-", null), READ, WRITE, DELETE_ON_CLOSE);
        out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), BUFFER));
    }

    void add(Entry entry) throws IOException {
        ChangeRecord record = entry.record;
        write(record.key());
        out.writeBoolean(record.keyKnown());
        writeValue(record.value());
        out.writeInt(record.headers().toArray().length);
        for (Header header : record.headers()) {
            out.writeUTF(header.key());
            write(header.value());
        }
        out.writeLong(record.timestamp().toEpochMilli());
        out.writeBoolean(record.partition() != null);
        out.writeInt(requireNonNullElse(record.partition(), 0));
        out.writeBoolean(record.offset() != null);
        out.writeLong(requireNonNullElse(record.offset(), 0L));
        out.writeInt(entry.table);
        out.writeUTF(entry.place);
        count++;
    }

    private void write(byte @Nullable [] bytes) throws IOException {
        out.writeInt(bytes == null ? -1 : bytes.length);
        out.write(ArrayUtils.nullToEmpty(bytes));
    }

    private void writeValue(byte @Nullable [] value) throws IOException {
        int same = value == null ? -1 : Math.max(0, Arrays.mismatch(last, value));
        out.writeInt(same);
        if (value != null) {
            out.writeInt(value.length);
            out.write(value, same, value.length - same);
            last = value;
        }
    }

    private byte @Nullable [] value(DataInputStream in) throws IOException {
        int same = in.readInt();
        if (same < 0) {
            return null;
        }
        last = Arrays.copyOf(last, in.readInt());
        in.readFully(last, same, last.length - same);
        return last;
    }

    void forEach(Consumer<Entry> each) throws IOException {
        out.flush();
        DataInputStream in =
                new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER));
        for (long i = 0; i < count; i++) {
            ChangeRecord record = new ChangeRecord(
                    bytes(in),
                    in.readBoolean(),
                    value(in),
                    headers(in),
                    Instant.ofEpochMilli(in.readLong()),
                    ifPresent(in.readBoolean(), in.readInt()),
                    ifPresent(in.readBoolean(), in.readLong()));
            each.accept(new Entry(record, in.readInt(), in.readUTF()));
        }
    }

    private static byte @Nullable [] bytes(DataInputStream in) throws IOException {
        int length = in.readInt();
        return length < 0 ? null : in.readNBytes(length);
    }

    private static Headers headers(DataInputStream in) throws IOException {
        Headers headers = new RecordHeaders();
        for (int left = in.readInt(); left > 0; left--) {
            headers.add(in.readUTF(), bytes(in));
        }
        return headers;
    }

    private static <T> @Nullable T ifPresent(boolean present, T value) {
        return present ? value : null;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
