package io.annals.benchmarks;

import static java.util.Objects.requireNonNull;

import io.annals.base.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Producer;

/** From when a change is handed to Kafka's producer until a query finds its version, under a steady flow. */
final class Latency {
    private static final int SECONDS = 20;

    /** Looking for more changes, or more often, takes CPU from what is being measured. */
    private static final int ONE_IN = 100;

    private static final Duration POLL = Duration.ofMillis(20);

    private final Plan plan;
    private final int perSecond;

    Latency(Plan plan, int perSecond) {
        this.plan = plan;
        this.perSecond = perSecond;
    }

    void measure() throws Exception {
        Workload workload = Workload.of(perSecond * SECONDS);
        List<List<Double>> runs;
        try (LeadQuery reference = new LeadQuery(plan.stage().connect(), "latency_lead", workload);
                Contender annals = Contender.annals(plan.stage(), "latency", Orders.COLUMNS)) {
            annals.warmUp(workload);
            // Small transactions take other paths than a backlog does, which must be compiled too.
            flow(annals, workload);
            runs = plan.repeat(() -> {
                List<Double> millis = flow(annals, workload);
                reference.verify(annals.table(), annals.round());
                return millis;
            });
        }
        plan.figures().count("latency.changes_per_second", perSecond);
        for (int percentile : List.of(50, 99)) {
            plan.figures()
                    .count(
                            "latency.p" + percentile + "_millis",
                            Math.round(Figures.median(runs.stream()
                                    .map(millis -> millis.get(millis.size() * percentile / 100))
                                    .toList())));
        }
    }

    /** Returns the sampled changes' milliseconds, in order. Each counts from when it was due, so a stalled sender hides nothing. */
    private List<Double> flow(Contender annals, Workload workload) throws Exception {
        Map<Change, Long> awaited = new ConcurrentHashMap<>();
        CompletableFuture<Boolean> sender = Background.start("flow", () -> send(annals, workload, awaited));
        List<Double> millis = new ArrayList<>();
        while (!sender.isDone() || !awaited.isEmpty()) {
            annals.throwIfEnded();
            List<Change> found = annals.visible(List.copyOf(awaited.keySet()));
            long now = System.nanoTime();
            found.forEach(change -> millis.add((now - requireNonNull(awaited.remove(change))) / 1e6));
            Wait.pause(POLL);
        }
        sender.join();
        Wait.until("the last changes", annals::isLoaded);
        return millis.stream().sorted().toList();
    }

    private boolean send(Contender annals, Workload workload, Map<Change, Long> awaited) {
        try (Producer<byte[], byte[]> producer =
                plan.stage().cluster().clients().producer()) {
            producer.partitionsFor(annals.events().topic().name());
            Iterator<Change> changes = annals.next(workload).iterator();
            long start = System.nanoTime();
            for (long sent = 0; changes.hasNext(); sent++) {
                long due = start + sent * 1_000_000_000 / perSecond;
                if (due > System.nanoTime()) {
                    LockSupport.parkNanos(Math.max(1_000_000, due - System.nanoTime()));
                }
                Change change = changes.next();
                if (sent % ONE_IN == 0) {
                    awaited.put(change, due);
                }
                annals.send(producer, change);
            }
        }
        return true;
    }
}
