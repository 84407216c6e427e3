package io.annals.engine.amend.publish;

import io.annals.base.Outage;
import io.annals.base.Problem;
import io.annals.deployment.Control;
import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.deployment.Turn;
import io.annals.deployment.journal.Journal;
import io.annals.deployment.journal.Transactions;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/** A {@link Turn} that keeps every copy of {@code run} off a history, so that it can be amended. */
public final class Pause implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration SHORT_WAIT = Duration.ofSeconds(10);

    private final Services services;
    private final HistoryNames names;
    private final Turn turn;
    private final Transactions transactions;
    private final Journal journal;

    /** First finishes any amendment whose process was killed half-way. */
    public Pause(Services services, HistoryNames names, String command) {
        this.services = services;
        this.names = names;
        turn = new Turn(services, names, Control.Work.AMENDMENT, command);
        transactions = new Transactions(turn);
        journal = new Journal(services, names, transactions);
        try {
            journal.unfinished().ifPresent(left -> {
                services.messages().say("finishing annals " + left.command() + ", which was cut off half-way");
                finish(left);
            });
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** Publishes what is left of an amendment that has a journal. */
    void finish(Control.Unfinished left) {
        Topics topics = services.cluster().topics();
        String history = names.history().name();
        String output = names.history().output().topic();
        // If the history topic has gone, so has all that was published, and recover starts from the table.
        if (!topics.find(output).map(Topic::id).equals(Optional.of(left.historyTopic()))) {
            topics.nameOf(left.historyTopic()).ifPresent(former -> {
                throw Problem.stop(
                        history + ": an amendment of " + former + " is unfinished. Change output_topic back");
            });
        } else if (!journal.publish(left)) {
            throw Problem.stop(history + ": annals " + left.command()
                    + " was cut off half-way, and the rest of it has gone from " + journal.name()
                    + ". The table still has the history from before. To go on from that, delete the topic " + output
                    + " and run annals recover " + history);
        }
        journal.end();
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

    Journal journal() {
        return journal;
    }

    Transactions transactions() {
        return transactions;
    }

    @Override
    public void close() {
        turn.close();
    }
}
