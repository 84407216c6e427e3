package io.annals.benchmarks;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;

/** A thread that repeats a step on a database until it is closed, and connects again when the server has been away. */
public final class Client implements AutoCloseable {
    public interface Step {
        /** Returns the time from its start to that of the next. */
        Duration run(Connection connection) throws SQLException;
    }

    private final CompletableFuture<Void> thread;
    private volatile boolean closed;

    public Client(Callable<Connection> connect, Step step) {
        thread = CompletableFuture.runAsync(() -> repeat(connect, step), work -> new Thread(work).start());
    }

    private void repeat(Callable<Connection> connect, Step step) {
        while (!closed) {
            try (Connection connection = connect.call()) {
                while (!closed) {
                    long start = System.nanoTime();
                    LockSupport.parkNanos(step.run(connection).toNanos() + start - System.nanoTime());
                }
            } catch (Exception failure) {
                if (!isOutage(failure)) {
                    throw new IllegalStateException(failure);
                }
                LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            }
        }
    }

    /** No connection, a deadlock, no room, a shutdown, or a failed write. Anything else is a mistake in the step. */
    private static boolean isOutage(Exception failure) {
        return failure instanceof SQLException sql
                && String.valueOf(sql.getSQLState()).matches("(08|40|53|57|58).*|XX000|70100");
    }

    public void throwIfFailed() {
        if (thread.isDone()) {
            close();
        }
    }

    /** Waits for the step under way, and throws if any has failed. */
    @Override
    public void close() {
        closed = true;
        try {
            thread.join();
        } catch (CompletionException failure) {
            // A new one each time, since an exception cannot suppress itself.
            throw new IllegalStateException("a client has failed", failure.getCause());
        }
    }
}
