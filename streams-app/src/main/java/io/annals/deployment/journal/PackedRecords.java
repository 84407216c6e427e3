package io.annals.deployment.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Many Kafka records as one value, which a {@link Journal} stores.
 *
 * <p>After the format byte, each record is its topic and its partition, its key, its value, the number of its headers,
 * and each one's name and value. Numbers are 32 bits. Bytes are told as how many of them start as those in the same
 * place of the topic's record before, how many follow, and those; null is -1 alone. That leaves out the schemas. An
 * empty topic stands for no record, and is followed by a label for the records after it.
 */
public final class PackedRecords {
    private static final byte FORMAT = 1;

    /** The bytes of the record before, by their places. */
    private static final class Earlier {
        private final List<byte[]> fields = new ArrayList<>();

        byte[] get(int place) {
            while (fields.size() <= place) {
                fields.add(new byte[0]);
            }
            return fields.get(place);
        }
    }

    private final Map<String, Earlier> byTopic = new HashMap<>();
    private final Earlier names = new Earlier();
    private ByteBuffer out = ByteBuffer.allocate(1 << 12).put(FORMAT);
    private int records;

    /** Says whose the records are that are added next. */
    public void label(String owner) {
        write(names, 0, new byte[0]);
        write(names, 1, owner.getBytes(UTF_8));
    }

    public void add(ProducerRecord<byte[], byte[]> record) {
        records++;
        write(names, 0, record.topic().getBytes(UTF_8));
        room(0).putInt(requireNonNull(record.partition()));
        Earlier earlier = byTopic.computeIfAbsent(record.topic(), unused -> new Earlier());
        write(earlier, 0, record.key());
        write(earlier, 1, record.value());
        Header[] headers = record.headers().toArray();
        room(0).putInt(headers.length);
        for (int i = 0; i < headers.length; i++) {
            write(earlier, 2 + 2 * i, headers[i].key().getBytes(UTF_8));
            write(earlier, 3 + 2 * i, headers[i].value());
        }
    }

    private void write(Earlier earlier, int place, byte @Nullable [] bytes) {
        if (bytes == null) {
            room(0).putInt(-1);
            return;
        }
        int mismatch = Arrays.mismatch(earlier.get(place), bytes);
        int same = mismatch < 0 ? bytes.length : mismatch;
        room(bytes.length - same).putInt(same).putInt(bytes.length - same).put(bytes, same, bytes.length - same);
        earlier.fields.set(place, bytes);
    }

    /** Returns the buffer, grown if need be to have room for these bytes and two numbers. */
    private ByteBuffer room(int bytes) {
        int needed = bytes + 2 * Integer.BYTES;
        if (out.remaining() < needed) {
            out = ByteBuffer.allocate(Math.max(2 * out.capacity(), out.position() + needed))
                    .put(out.flip());
        }
        return out;
    }

    public int records() {
        return records;
    }

    public int size() {
        return out.position();
    }

    public byte[] bytes() {
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Hands on the records that have no label, or one that is wanted. */
    public static void unpack(
            byte[] packed, Predicate<String> isWanted, Consumer<ProducerRecord<byte[], byte[]>> each) {
        ByteBuffer in = ByteBuffer.wrap(packed);
        if (in.get() != FORMAT) {
            throw Problem.stop("a journal has format " + packed[0] + ", which needs a later version of Annals");
        }
        Map<String, Earlier> byTopic = new HashMap<>();
        Earlier names = new Earlier();
        for (boolean wanted = true; in.hasRemaining(); ) {
            String topic = text(in, names, 0);
            if (topic.isEmpty()) {
                wanted = isWanted.test(text(in, names, 1));
                continue;
            }
            Earlier earlier = byTopic.computeIfAbsent(topic, unused -> new Earlier());
            ProducerRecord<byte[], byte[]> record =
                    new ProducerRecord<>(topic, in.getInt(), read(in, earlier, 0), read(in, earlier, 1));
            for (int i = 0, headers = in.getInt(); i < headers; i++) {
                record.headers().add(text(in, earlier, 2 + 2 * i), read(in, earlier, 3 + 2 * i));
            }
            if (wanted) {
                each.accept(record);
            }
        }
    }

    private static String text(ByteBuffer in, Earlier earlier, int place) {
        return new String(requireNonNull(read(in, earlier, place)), UTF_8);
    }

    private static byte @Nullable [] read(ByteBuffer in, Earlier earlier, int place) {
        int same = in.getInt();
        if (same < 0) {
            return null;
        }
        int more = in.getInt();
        byte[] bytes = Arrays.copyOf(earlier.get(place), same + more);
        in.get(bytes, same, more);
        earlier.fields.set(place, bytes);
        return bytes;
    }
}
