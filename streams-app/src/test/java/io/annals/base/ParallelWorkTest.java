package io.annals.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ParallelWorkTest {
    private static final List<Integer> ITEMS =
            IntStream.range(0, 10_123).boxed().toList();

    private final List<Integer> seen = new ArrayList<>();

    @Test
    void resultsComeInTheOrderOfTheItemsThoughEarlierOnesTakeLonger() {
        try (ParallelWork<Integer, List<Integer>> work = new ParallelWork<>(
                "test",
                4,
                some -> {
                    LockSupport.parkNanos(some.get(0) % 2000 == 0 ? 5_000_000 : 0);
                    return some;
                },
                seen::addAll)) {
            ITEMS.forEach(item -> work.add(item, 0));
            work.finish();
        }

        assertThat(seen).isEqualTo(ITEMS);
    }

    @Test
    void aFailureIsThrownAsItIsAndNothingAfterItIsWorkedOn() {
        Problem failure = Problem.stop("bad item");
        try (ParallelWork<Integer, Boolean> work = ParallelWork.inOrder("test", item -> {
            if (item == 1234) {
                throw failure;
            }
            seen.add(item);
        })) {
            assertThatThrownBy(() -> {
                        ITEMS.forEach(item -> work.add(item, 0));
                        work.finish();
                    })
                    .isSameAs(failure);
        }

        assertThat(seen).isEqualTo(ITEMS.subList(0, 1234));
    }
}
