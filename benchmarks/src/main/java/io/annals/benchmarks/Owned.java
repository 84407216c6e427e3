package io.annals.benchmarks;

import java.util.ArrayDeque;
import java.util.Deque;

/** What a run has started. All is closed in reverse order when the run ends, also by Ctrl-C. */
public final class Owned implements AutoCloseable {
    private final Deque<AutoCloseable> things = new ArrayDeque<>();

    public Owned() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    public synchronized <T extends AutoCloseable> T add(T thing) {
        things.push(thing);
        return thing;
    }

    @Override
    public synchronized void close() {
        while (!things.isEmpty()) {
            try {
                things.pop().close();
            } catch (Exception failure) {
                System.err.println("could not clean up: " + failure);
            }
        }
    }
}
