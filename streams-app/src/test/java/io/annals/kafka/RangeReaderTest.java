package io.annals.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.Map;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class RangeReaderTest {
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);

    private final MockConsumer<byte[], byte[]> consumer = new MockConsumer<>("none");
    private Instant now = Instant.EPOCH;

    /** Each poll takes ten seconds, yields no record, and passes this many offsets. */
    private boolean readTen(int aborted) {
        for (int poll = 0; poll < 10; poll++) {
            consumer.schedulePollTask(() -> {
                now = now.plusSeconds(10);
                consumer.seek(PARTITION, consumer.position(PARTITION) + aborted);
            });
        }
        return new RangeReader(consumer, () -> now)
                .read(Map.of(), Map.of(PARTITION, 10L), record -> false, partition -> false);
    }

    @Test
    void aLongRunOfAbortedRecordsIsAnAnswer() {
        assertThat(readTen(1)).isTrue();
    }

    @Test
    void aPositionThatStandsStillIsNone() {
        assertThatThrownBy(() -> readTen(0))
                .isInstanceOf(TimeoutException.class)
                .hasMessageContaining("no answer while reading t");
    }
}
