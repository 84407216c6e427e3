package io.annals.deployment;

import io.annals.base.Background;
import io.annals.base.HistoryId;
import io.annals.base.Outage;
import io.annals.base.Shutdown;
import io.annals.kafka.Clients;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.producer.Producer;

/**
 * One process's turn at amending a history or at taking its extract: a lease in the control topic, and the one producer that may write
 * meanwhile. Safety does not rest on the lease, since the next turn's producer fences this one's.
 */
public final class Turn implements AutoCloseable {
    private static final Duration LEASE = Duration.ofSeconds(20);
    private static final Duration RENEWAL = Duration.ofSeconds(4);
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration SHORT_WAIT = Duration.ofSeconds(10);

    /** Halved until the broker allows it, which with Kafka's default ends at its 15 minutes. */
    private static final Duration LONGEST_TRANSACTION = Duration.ofHours(4);

    private final Services services;
    private final HistoryId history;
    private final Control.Work work;
    private final String command;
    private final String holder = UUID.randomUUID().toString();
    private final Clients.Transactional transactions;
    private final Shutdown ended = new Shutdown();
    private final CompletableFuture<Boolean> renewing;

    /** Waits until no other process has its turn. */
    public Turn(Services services, HistoryNames names, Control.Work work, String command) {
        this.services = services;
        this.work = work;
        this.command = command;
        history = names.history().id();
        while (!claim(names)) {
            // Two have claimed at once, and both may have given way.
            services.shutdown()
                    .await(POLL.multipliedBy(ThreadLocalRandom.current().nextInt(1, 100))
                            .dividedBy(20));
        }
        renewing = Background.start("lease-" + history.kafkaName(), this::renew);
        try {
            transactions = services.cluster().clients().transactional(names.transactionalId(work), LONGEST_TRANSACTION);
        } catch (RuntimeException failure) {
            end();
            throw failure;
        }
    }

    private boolean claim(HistoryNames names) {
        awaitNone(services, names, work);
        services.shutdown().throwIfRequested();
        hold();
        boolean isAlone = current(services, history, work).stream()
                .allMatch(lease -> lease.holder().equals(holder));
        if (!isAlone) {
            services.control().release(history, work, holder);
        }
        return isAlone;
    }

    private static List<Control.Lease> current(Services services, HistoryId history, Control.Work work) {
        services.control().log().catchUp();
        return services.control().leases(history, work);
    }

    /** Whether any process had its turn a moment ago, or was killed during it. */
    public static boolean isTaken(Services services, HistoryId history, Control.Work work) {
        services.control().log().refresh();
        return !services.control().leases(history, work).isEmpty();
    }

    /** Returns once nobody has a turn, or early if a stop is requested. It ends the turn of a process that was killed. */
    public static void awaitNone(Services services, HistoryNames names, Control.Work work) {
        boolean amends = work == Control.Work.AMENDMENT;
        Outage wait = new Outage(amends ? "an amendment" : "an extract", services.messages());
        LeaseWatch watch = new LeaseWatch(LEASE);
        HistoryId history = names.history().id();
        for (List<Control.Lease> leases = current(services, history, work);
                !leases.isEmpty() && !services.shutdown().isRequested();
                leases = current(services, history, work)) {
            Optional<Control.Lease> held = watch.held(leases, System.nanoTime());
            if (held.isPresent()) {
                wait.tell("annals " + held.get().command()
                        + (amends
                                ? " has paused the history. If it was killed, its pause"
                                : " is taking one. If it was killed, the wait")
                        + " ends within " + LEASE.toSeconds() + " s");
                services.shutdown().await(POLL);
            } else {
                // The holder may only be slow. A new producer aborts its transaction, and bars it from another.
                services.cluster()
                        .clients()
                        .transactional(names.transactionalId(work), SHORT_WAIT)
                        .producer()
                        .close();
                leases.forEach(lease -> services.control().release(history, work, lease.holder()));
            }
        }
        wait.over();
    }

    private void hold() {
        services.control()
                .hold(
                        history,
                        work,
                        new Control.Lease(holder, command, Instant.now().plus(LEASE)));
    }

    private boolean renew() {
        Outages outages = new Outages(services, ended, Failure.KAFKA_DOWN);
        while (!ended.await(RENEWAL)) {
            try {
                hold();
                outages.over(Failure.KAFKA_DOWN);
            } catch (RuntimeException failure) {
                outages.tell(failure);
            }
        }
        return true;
    }

    /** Whether its lease is in the control topic. Throws what has ended the lease's renewal. */
    public boolean isHeld() {
        renewing.getNow(false);
        return current(services, history, work).stream()
                .anyMatch(lease -> lease.holder().equals(holder));
    }

    public Control.Work work() {
        return work;
    }

    public String command() {
        return command;
    }

    public Producer<byte[], byte[]> producer() {
        return transactions.producer();
    }

    /** How long the brokers let a transaction of its producer take. */
    public Duration longestTransaction() {
        return transactions.longest();
    }

    /** A producer that closes aborts its transaction. */
    @Override
    public void close() {
        producer().close(SHORT_WAIT);
        end();
    }

    private void end() {
        ended.request();
        renewing.join();
        services.control().release(history, work, holder);
    }
}
