package io.annals.benchmarks;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Waits that all end by themselves. */
public final class Wait {
    private static final Duration PATIENCE = Duration.ofMinutes(4);
    private static final Duration POLL = Duration.ofMillis(200);

    private Wait() {}

    /** A condition that throws does not hold yet: the server that it asks may be down. */
    public static void until(String awaited, Callable<Boolean> condition)
            throws TimeoutException, InterruptedException {
        Exception last = null;
        for (long start = System.nanoTime(); System.nanoTime() - start < PATIENCE.toNanos(); pause(POLL)) {
            try {
                if (condition.call()) {
                    return;
                }
                last = null;
            } catch (InterruptedException stopped) {
                throw stopped;
            } catch (Exception notYet) {
                last = notYet;
            }
        }
        throw timeout(awaited, last);
    }

    private static TimeoutException timeout(String awaited, @Nullable Exception last) {
        return new TimeoutException(
                "waited " + PATIENCE.toMinutes() + " minutes for " + awaited + (last == null ? "" : ": " + last));
    }

    public static void pause(Duration length) throws InterruptedException {
        Thread.sleep(length.toMillis());
    }
}
