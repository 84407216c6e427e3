package io.annals.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class RestorationTest {
    @Test
    void partitionsThatAreDoneStayInTheTotalUntilAllAre() {
        TopicPartition one = new TopicPartition("keys", 0);
        TopicPartition other = new TopicPartition("keys", 1);
        Restoration restoration = new Restoration();

        restoration.onRestoreStart(one, "keys", 100, 200);
        restoration.onRestoreStart(other, "keys", 0, 300);
        restoration.onRestoreEnd(one, "keys", 100);
        restoration.onBatchRestored(other, "keys", 50, 50);
        assertThat(List.of(restoration.left(), restoration.total())).containsExactly(250L, 400L);

        restoration.onRestoreSuspended(other, "keys", 50);
        restoration.onRestoreStart(other, "keys", 50, 300);
        // What is left never exceeds the total, whatever offset a batch reports.
        restoration.onBatchRestored(other, "keys", 0, 0);
        assertThat(List.of(restoration.left(), restoration.total())).containsExactly(250L, 250L);
    }
}
