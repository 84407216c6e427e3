package io.annals.base;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Works through items on other threads, some hundreds at a time, and hands the results on in the items' order, on the
 * thread that adds them. A failure of the work is thrown there too. Few items start no thread.
 *
 * @param <I> an item
 * @param <R> what some items give
 */
public final class ParallelWork<I, R> implements AutoCloseable {
    /** More would wait for the one thread that adds the items. */
    public static final int THREADS = Math.min(8, Runtime.getRuntime().availableProcessors());

    private static final int MAX_ITEMS = 500;

    /** Some tens of times as much may be waiting at once. */
    private static final long MAX_BYTES = Math.min(1 << 20, Runtime.getRuntime().maxMemory() / 512);

    private final ExecutorService threads;
    private final int maxPending;
    private final Function<List<I>, R> work;
    private final Consumer<R> next;
    private final Deque<Future<R>> pending = new ArrayDeque<>();
    private List<I> items = new ArrayList<>();
    private long bytes;
    private long submitted;

    /** Items that follow a failure are left alone. */
    private final AtomicLong lastWanted = new AtomicLong(Long.MAX_VALUE);

    public ParallelWork(String name, int threadCount, Function<List<I>, R> work, Consumer<R> next) {
        this.work = work;
        this.next = next;
        maxPending = 2 * threadCount + 2;
        threads = Executors.newFixedThreadPool(
                threadCount,
                BasicThreadFactory.builder()
                        .namingPattern("annals-" + name + "-%d")
                        .daemon(true)
                        .build());
    }

    /** Hands each item on in order on one other thread, so that making the next ones goes on meanwhile. */
    public static <I> ParallelWork<I, Boolean> inOrder(String name, Consumer<I> each) {
        return new ParallelWork<>(
                name,
                1,
                some -> {
                    some.forEach(each);
                    return true;
                },
                done -> {});
    }

    /** Waits while too many items do. The size is about what the item takes in the heap. */
    public void add(I item, long size) {
        items.add(item);
        bytes += size;
        if (items.size() == MAX_ITEMS || bytes >= MAX_BYTES) {
            submit();
            while (pending.size() >= maxPending
                    || (!pending.isEmpty() && pending.getFirst().isDone())) {
                handOn();
            }
        }
    }

    private void submit() {
        List<I> some = takeItems();
        long number = submitted++;
        // Unlike a CompletableFuture, this needs no memory to report that memory has run out.
        pending.add(threads.submit(() -> attempt(some, number)));
    }

    private List<I> takeItems() {
        List<I> some = items;
        items = new ArrayList<>();
        bytes = 0;
        return some;
    }

    private R attempt(List<I> some, long number) {
        if (number > lastWanted.get()) {
            throw new CancellationException();
        }
        try {
            return work.apply(some);
        } catch (RuntimeException | Error failure) {
            lastWanted.accumulateAndGet(number, Math::min);
            throw failure;
        }
    }

    private void handOn() {
        R result;
        try {
            result = await(pending.removeFirst());
        } catch (ExecutionException failure) {
            throw ExceptionUtils.asRuntimeException(requireNonNullElse(failure.getCause(), failure));
        }
        next.accept(result);
    }

    /** An interrupt is kept for later: the work is short, and may use what the caller would close next. */
    private static <R> R await(Future<R> result) throws ExecutionException {
        try {
            return result.get();
        } catch (InterruptedException interrupt) {
            try {
                return await(result);
            } finally {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns once every item so far has been handed on. More may be added afterwards. */
    public void finish() {
        while (!pending.isEmpty()) {
            handOn();
        }
        if (!items.isEmpty()) {
            next.accept(work.apply(takeItems()));
        }
    }

    /** Drops what has not been handed on, and waits for the work that has begun. */
    @Override
    public void close() {
        lastWanted.set(-1);
        for (Future<R> result : pending) {
            try {
                await(result);
            } catch (ExecutionException unwanted) {
                // An earlier failure is on its way to the caller.
            }
        }
        threads.shutdown();
    }
}
