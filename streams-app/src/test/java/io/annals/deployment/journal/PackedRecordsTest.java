package io.annals.deployment.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class PackedRecordsTest {
    private final Random random = new Random(1);

    private byte[] bytes() {
        int kind = random.nextInt(6);
        return kind == 0 ? null : ("schema ".repeat(kind - 1) + "x".repeat(random.nextInt(3) * 3000)).getBytes(UTF_8);
    }

    private static String spelt(ProducerRecord<byte[], byte[]> record) {
        return record.topic()
                + record.partition()
                + Arrays.toString(record.key())
                + Arrays.toString(record.value())
                + record.headers();
    }

    @Test
    void theWantedRecordsComeBackAsTheyWere() {
        PackedRecords packed = new PackedRecords();
        List<String> wanted = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            ProducerRecord<byte[], byte[]> record =
                    new ProducerRecord<>("topic" + random.nextInt(3), random.nextInt(4), bytes(), bytes());
            for (int headers = random.nextInt(3); headers > 0; headers--) {
                record.headers().add("näme" + random.nextInt(2), bytes());
            }
            String label = random.nextBoolean() ? "" : "other";
            packed.label(label);
            packed.add(record);
            if (label.isEmpty()) {
                wanted.add(spelt(record));
            }
        }

        List<String> unpacked = new ArrayList<>();
        PackedRecords.unpack(packed.bytes(), String::isEmpty, record -> unpacked.add(spelt(record)));

        assertThat(unpacked).isEqualTo(wanted);
    }

    @Test
    void aLaterFormatIsRefused() {
        assertThatThrownBy(() -> PackedRecords.unpack(new byte[] {2}, any -> true, record -> {}))
                .hasMessageContaining("needs a later version");
    }
}
