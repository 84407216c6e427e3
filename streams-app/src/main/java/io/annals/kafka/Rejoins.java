package io.annals.kafka;

import io.annals.base.Messages;
import io.annals.base.Problem;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.errors.FencedInstanceIdException;

/**
 * Keeps a member in its consumer group. Kafka throws a member out when a request to join comes under its name. That may be the
 * member's own request, which the network has held up. Only if it keeps happening has another process the same name.
 */
public final class Rejoins {
    private static final int MOST = 2;
    private static final Duration PERIOD = Duration.ofMinutes(2);

    private final Messages messages;
    private final InstantSource clock;
    private final List<Instant> recent = new ArrayList<>();

    public Rejoins(Messages messages, InstantSource clock) {
        this.messages = messages;
        this.clock = clock;
    }

    /** Runs the member, and again if it is thrown out. Each run must make a new consumer. */
    public void run(Runnable member) {
        while (true) {
            try {
                member.run();
                return;
            } catch (RuntimeException failure) {
                Instant now = clock.instant();
                recent.removeIf(time -> time.plus(PERIOD).isBefore(now));
                if (!isThrownOut(failure) || recent.size() == MOST) {
                    throw failure;
                }
                recent.add(now);
                messages.say("joining its group again, since Kafka has given its place to a request of the same name");
            }
        }
    }

    static boolean isThrownOut(Throwable failure) {
        return ExceptionUtils.indexOfType(failure, FencedInstanceIdException.class) >= 0
                && ExceptionUtils.indexOfType(failure, Problem.class) < 0;
    }
}
