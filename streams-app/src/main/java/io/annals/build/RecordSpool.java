package io.annals.build;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.annals.debezium.ChangeRecord;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Instant;
import java.util.function.BiConsumer;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Records that wait, with their places, in a temporary file that only this process reads. */
final class RecordSpool implements AutoCloseable {
    private final FileChannel file;
    private final ObjectOutputStream out;
    private long count;

    RecordSpool() throws IOException {
        file = FileChannel.open(Files.createTempFile("annals-", null), READ, WRITE, DELETE_ON_CLOSE);
        out = new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), 1 << 16));
    }

    void add(ChangeRecord record, String place) throws IOException {
        out.writeObject(place);
        out.writeInt(record.headers().toArray().length);
        for (Header header : record.headers()) {
            out.writeUTF(header.key());
            out.writeObject(header.value());
        }
        out.writeObject(record.key());
        out.writeBoolean(record.keyKnown());
        out.writeObject(record.value());
        out.writeObject(record.timestamp());
        out.writeObject(record.partition());
        out.writeObject(record.offset());
        // Or else the stream keeps every object.
        out.reset();
        count++;
    }

    void forEach(BiConsumer<ChangeRecord, String> each) throws IOException {
        out.flush();
        ObjectInputStream in =
                new ObjectInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0)), 1 << 16));
        try {
            for (long i = 0; i < count; i++) {
                String place = (String) in.readObject();
                Headers headers = new RecordHeaders();
                for (int left = in.readInt(); left > 0; left--) {
                    headers.add(in.readUTF(), (byte[]) in.readObject());
                }
                each.accept(
                        new ChangeRecord(
                                (byte[]) in.readObject(),
                                in.readBoolean(),
                                (byte[]) in.readObject(),
                                headers,
                                (Instant) in.readObject(),
                                (Integer) in.readObject(),
                                (Long) in.readObject()),
                        place);
            }
        } catch (ClassNotFoundException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
