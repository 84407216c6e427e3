package io.annals.engine.amend.publish;

import io.annals.base.Outage;
import io.annals.deployment.Control;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.deployment.Turn;
import io.annals.kafka.Cluster;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;

/** A {@link Turn} that keeps every copy of {@code run} off a history, so that it can be amended. */
public final class Pause implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration SHORT_WAIT = Duration.ofSeconds(10);

    private final Services services;
    private final HistoryNames names;
    private final Turn turn;
    private final Transactions transactions;

    /** First finishes any amendment whose process was killed half-way. */
    public Pause(Services services, HistoryNames names, String command) {
        this.services = services;
        this.names = names;
        turn = new Turn(services, names, Control.Work.AMENDMENT, command);
        transactions = new Transactions(turn);
        try {
            Control.Unfinished left =
                    services.control().current(names.history().id()).unfinished();
            if (left != null) {
                services.messages().say("finishing annals " + left.command() + ", which was cut off half-way");
                Journal.finish(services, names, transactions, left);
                // The control topic shows the commit a moment later, and with it any erasures and settings.
                while (turn.isHeld()
                        && services.control().current(names.history().id()).unfinished() != null) {
                    services.shutdown().await(POLL);
                    services.shutdown().throwIfRequested();
                }
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** Returns once nobody has the history paused, with its revision then; or early, if a stop is requested. */
    public static long awaitNone(Services services, HistoryNames names) {
        Control.PauseState state = services.control().current(names.history().id());
        while (state.isPaused() && !services.shutdown().isRequested()) {
            if (state.unfinished() != null && state.leases().isEmpty()) {
                new Pause(services, names, state.unfinished().command()).close();
            } else {
                Turn.awaitNone(services, names, Control.Work.AMENDMENT);
            }
            state = services.control().current(names.history().id());
        }
        return state.revision();
    }

    /** Returns once no copy runs the history, and all that any has written is committed or aborted. */
    public void awaitQuiet() {
        Outage wait = new Outage("the history to pause", services.messages());
        for (Instant began = Instant.now(); !isQuiet(); services.shutdown().await(POLL)) {
            services.shutdown().throwIfRequested();
            if (began.plus(SHORT_WAIT).isBefore(Instant.now())) {
                wait.tell("the group " + names.applicationId()
                        + " still has members, or open transactions. A killed copy's end within a minute");
            }
        }
        wait.over();
    }

    private boolean isQuiet() {
        Cluster cluster = services.cluster();
        return turn.isHeld()
                && !cluster.groups().isActive(names.applicationId())
                && Stream.of(names.history().output().topic(), names.keysChangelog(), names.progressChangelog())
                        .flatMap(name -> cluster.topics().find(name).stream())
                        .allMatch(topic -> cluster.topics()
                                .stableEnds(topic)
                                .equals(cluster.topics().ends(topic)));
    }

    Transactions transactions() {
        return transactions;
    }

    @Override
    public void close() {
        turn.close();
    }
}
