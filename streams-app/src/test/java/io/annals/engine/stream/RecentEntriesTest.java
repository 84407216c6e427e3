package io.annals.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentEntriesTest {
    private static byte[] name(int number) {
        return new byte[] {(byte) (number >> 8), (byte) number};
    }

    @Test
    void itAnswersWithTheLastWriteOrNotAtAllAndStaysWithinItsRoom() {
        int room = 40_000;
        RecentEntries recent = new RecentEntries(room);
        Map<Integer, byte[]> store = new HashMap<>();
        Random random = new Random(1);
        for (int i = 0; i < 3000; i++) {
            int number = random.nextInt(600);
            int kind = random.nextInt(20);
            byte[] value = kind == 0 ? null : new byte[kind == 1 ? room : random.nextInt(300)];
            if (value != null) {
                random.nextBytes(value);
            }
            store.put(number, value);
            recent.put(name(number), value);

            assertThat(recent.get(name(number))).isEqualTo(kind == 1 ? null : value);
            int held = 0;
            for (Map.Entry<Integer, byte[]> stored : store.entrySet()) {
                byte[] answer = recent.get(name(stored.getKey()));
                if (answer != null) {
                    assertThat(answer).isEqualTo(stored.getValue());
                    held += answer.length;
                }
            }
            assertThat(held).isLessThan(room);
        }
    }

    @Test
    void itKeepsNearlyAllThatFits() {
        RecentEntries recent = new RecentEntries(1 << 20);
        IntStream.range(0, 4000).forEach(number -> recent.put(name(number), new byte[200]));

        assertThat(IntStream.range(0, 4000).filter(number -> recent.get(name(number)) != null))
                .hasSizeGreaterThan(3800);
    }

    @Test
    void aKeyThatIsWrittenAgainPushesNoOtherOut() {
        RecentEntries recent = new RecentEntries(1 << 16);
        recent.put(name(1), new byte[200]);
        IntStream.range(0, 4000).forEach(i -> recent.put(name(2), new byte[200 + i % 10]));

        assertThat(recent.get(name(1))).hasSize(200);
    }
}
