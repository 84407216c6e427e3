package io.annals.engine.stream;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** How far a Streams application is with reading its state from the changelogs. For many threads. */
public final class Restoration implements StateRestoreListener {
    private record Span(long from, long reached, long until) {}

    private final Map<TopicPartition, Span> spans = new ConcurrentHashMap<>();

    public long left() {
        return spans.values().stream()
                .mapToLong(span -> Math.max(0, span.until - span.reached))
                .sum();
    }

    public long total() {
        return spans.values().stream().mapToLong(span -> span.until - span.from).sum();
    }

    @Override
    public void onRestoreStart(TopicPartition partition, String store, long from, long until) {
        if (left() == 0) {
            spans.clear();
        }
        spans.put(partition, new Span(from, from, until));
    }

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long reached, long records) {
        spans.computeIfPresent(
                partition, (unused, span) -> new Span(span.from, Math.max(span.reached, reached), span.until));
    }

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long records) {
        spans.computeIfPresent(partition, (unused, span) -> new Span(span.from, span.until, span.until));
    }

    @Override
    public void onRestoreSuspended(TopicPartition partition, String store, long records) {
        spans.remove(partition);
    }
}
