package io.annals.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.base.Messages;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.time.Instant;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.Test;

class RejoinsTest {
    private final RuntimeException thrownOut = new StreamsException(new FencedInstanceIdException("replaced"));

    private Instant now = Instant.EPOCH;
    private int runs;
    private final Rejoins rejoins = new Rejoins(Messages.to(new PrintWriter(Writer.nullWriter())), () -> now);

    private void fail(int times, Duration apart, RuntimeException failure) {
        rejoins.run(() -> {
            now = now.plus(apart);
            if (++runs <= times) {
                throw failure;
            }
        });
    }

    @Test
    void aMemberThatIsThrownOutNowAndThenGoesOn() {
        fail(10, Duration.ofSeconds(90), thrownOut);

        assertThat(runs).isEqualTo(11);
    }

    @Test
    void oneThatKeepsBeingThrownOutStops() {
        assertThatThrownBy(() -> fail(10, Duration.ofSeconds(10), thrownOut)).isSameAs(thrownOut);
        assertThat(runs).isEqualTo(3);
    }

    @Test
    void anotherFailureIsNotTriedAgain() {
        RuntimeException refused = new GroupAuthorizationException("refused");

        assertThatThrownBy(() -> fail(1, Duration.ZERO, refused)).isSameAs(refused);
    }
}
