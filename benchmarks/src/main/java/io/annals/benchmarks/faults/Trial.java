package io.annals.benchmarks.faults;

import static java.util.Objects.requireNonNull;

import io.annals.benchmarks.Client;
import io.annals.benchmarks.Figures;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The course of one fault run: rounds of faults under load, and then the comparison. */
final class Trial implements AutoCloseable {
    private static final int WRITERS = 4;
    private static final int PRUNINGS = 40;

    /** After this long the writers rest. On a machine slower than their rate, the table would never catch up. */
    private static final Duration RECOVERY_UNDER_LOAD = Duration.ofSeconds(20);

    /** After this much of a round the writers slow down, or the history would outgrow a command that is slow on a small machine. */
    private static final Duration FULL_LOAD = Duration.ofSeconds(30);

    private static final int SLOWER = 8;

    private final Rig rig;
    private final Random random;
    private final boolean spoilsRow;
    private final OpenRows reader = new OpenRows(Accounts.FIRST);
    private final Claims claims = new Claims();
    private final List<Client> writers = new ArrayList<>();
    private final List<Client> readers = new ArrayList<>();
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(Fault.Part.values().length + 1);
    private final List<Round> rounds = new ArrayList<>();
    private final Set<Incident> answered = new HashSet<>();
    private final AtomicLong exits = new AtomicLong();
    private volatile Instant restFrom = Instant.MAX;
    private volatile Instant slowFrom = Instant.MAX;
    private Instant caughtUp = Instant.now();
    private Duration longestRecovery = Duration.ZERO;
    private int stops;

    Trial(Rig rig, Random random, boolean spoilsRow) {
        this.rig = rig;
        this.random = random;
        this.spoilsRow = spoilsRow;
    }

    /** Goes on until there have been so many faults and so many changes. With no number of faults, until each kind has come. */
    Verdict run(Deck deck, int faults, long changes, int rate) throws Exception {
        begin();
        Verdict verdict = new Verdict(rig, Instant.now());
        rig.operator.mayPrune(rig.accounts.makePast(PRUNINGS));
        startClients(rate);
        awaitRecovery(false);
        while ((faults == 0 ? !deck.hasDealtAll() : faults().size() < faults) || rig.accounts.changes() < changes) {
            strike(deck.nextRound(), verdict);
            readers.forEach(Client::throwIfFailed);
            writers.forEach(Client::throwIfFailed);
        }
        writers.forEach(Client::close);
        Progress.say("comparing");
        compare(verdict);
        return verdict;
    }

    private void begin() throws Exception {
        rig.accounts.create();
        rig.start();
        Future<?> unused = threads.scheduleWithFixedDelay(this::revive, 1, 1, TimeUnit.SECONDS);
        for (Model model : rig.models()) {
            awaitTrue("the snapshot", "SELECT count(*) >= " + Accounts.FIRST + " FROM history." + model.history());
        }
        if (rig.keepsStatus()) {
            awaitTrue("the status", "SELECT count(*) > 0 FROM history.annals_status");
        }
        if (rig.strikes().containsKey(Fault.RESTORE_HISTORY_DATABASE)) {
            rig.history.backUp();
        }
    }

    private void revive() {
        try {
            for (String log : rig.revive()) {
                exits.incrementAndGet();
                Progress.say("WRONG: a process has ended by itself, and is started again. See " + log);
            }
        } catch (Exception failure) {
            Progress.say("cannot start a process again: " + failure);
        }
    }

    private void startClients(int rate) {
        while (writers.size() < WRITERS) {
            Random own = new Random(random.nextLong());
            writers.add(new Client(
                    rig.source::connect,
                    source -> Instant.now().isAfter(restFrom)
                            ? Duration.ofMillis(100)
                            : Duration.ofSeconds(Instant.now().isAfter(slowFrom) ? SLOWER * WRITERS : WRITERS)
                                    .multipliedBy(rig.accounts.change(source, own))
                                    .dividedBy(rate)));
        }
        readers.add(new Client(rig.history::connect, reader));
        if (rig.keepsStatus()) {
            readers.add(new Client(rig.history::connect, claims));
        }
    }

    private void strike(List<Fault> faults, Verdict verdict) throws Exception {
        Progress.say(faults().size() + " faults and " + rig.accounts.changes() + " changes so far; now " + faults);
        Instant from = caughtUp;
        slowFrom = Instant.now().plus(FULL_LOAD);
        rig.atStop(() -> {
            stops++;
            // A table that has just been restored is as old as its backup, whatever the history has done.
            if (!faults.contains(Fault.RESTORE_HISTORY_DATABASE)) {
                verdict.compareAtStop(Stream.concat(rounds.stream(), Stream.of(new Round(faults, from, Instant.now())))
                        .toList());
            }
            return true;
        });
        List<Future<Fault>> striking = new ArrayList<>();
        long delay = 0;
        for (Fault fault : faults) {
            Random own = new Random(random.nextLong());
            Callable<Fault> strike = () -> {
                requireNonNull(rig.strikes().get(fault)).cause(own);
                return fault;
            };
            striking.add(threads.schedule(strike, delay, TimeUnit.MILLISECONDS));
            delay += random.nextInt(1500);
        }
        for (Future<Fault> fault : striking) {
            fault.get();
        }
        long over = System.nanoTime();
        awaitRecovery(faults.stream().anyMatch(Fault::needsMend));
        rounds.add(new Round(faults, from, Instant.now()));
        Duration recovery = Duration.ofNanos(System.nanoTime() - over);
        longestRecovery = recovery.compareTo(longestRecovery) > 0 ? recovery : longestRecovery;
    }

    /** The next faults must find changes flowing, or they would prove little. */
    private void awaitRecovery(boolean asksStatus) throws Exception {
        restFrom = Instant.now().plus(RECOVERY_UNDER_LOAD);
        rig.awaitWhole();
        awaitTables(asksStatus);
        boolean rested = Instant.now().isAfter(restFrom);
        restFrom = Instant.MAX;
        if (rested) {
            Wait.pause(Duration.ofSeconds(2));
        }
    }

    /** Only the status tells that a mend is done, and that an extract is whole. */
    private void awaitTables(boolean asksStatus) throws Exception {
        Instant now = Instant.now();
        String hasMark = rig.accounts.mark();
        for (Model model : rig.models()) {
            if (model != Model.EXTRACT) {
                awaitTrue(
                        model.history() + " to catch up",
                        "SELECT " + hasMark + " FROM history." + model.history() + " WHERE id < 0");
            }
        }
        if (asksStatus && rig.keepsStatus()) {
            String isComplete = "SELECT count(*) = " + rig.models().size()
                    + " FROM history.annals_status WHERE complete_through >= '" + now + "'";
            Wait.until("the status to catch up", () -> {
                reconcileWhereAsked();
                return Sql.isTrue(rig.history::connect, isComplete);
            });
        }
        caughtUp = now;
    }

    /** A mend that would close many keys waits for a person, as when a gap has hidden a truncate. */
    private void reconcileWhereAsked() throws Exception {
        for (Incident incident : Incident.read(rig.history::connect)) {
            if (incident.asksToCloseMore() && answered.add(incident)) {
                rig.operator.execute(random, "reconcile", incident.history(), "--max-fraction", "1");
            }
        }
    }

    private void awaitTrue(String awaited, String query) throws InterruptedException, TimeoutException {
        Wait.until(awaited, () -> Sql.isTrue(rig.history::connect, query));
    }

    private void compare(Verdict verdict) throws Exception {
        awaitTables(true);
        readers.forEach(Client::close);
        if (spoilsRow) {
            Sql.execute(rig.history::connect, "UPDATE history.accounts SET kafka_offset = -1 WHERE id = 1");
        }
        verdict.compareTables(rounds, true);
        verdict.checkIncidents(rounds);
        Lake lake = rig.lake().filter(any -> Lake.refusal().isEmpty()).orElse(null);
        if (lake != null) {
            verdict.compareLake(lake, rounds);
        }
        if (rig.keepsStatus()) {
            verdict.add("status_complete_too_early", claims.tooEarly(rig.history::connect));
            verdict.add("verify_disagrees", verdict.isSound() && !rig.operator.succeeds(List.of("verify")) ? 1 : 0);
        }
        if (faults().contains(Fault.RESTORE_HISTORY_DATABASE)) {
            // A restore must not hide what was written wrongly before it.
            rig.history.restore();
            awaitTables(true);
            verdict.compareTables(rounds, false);
        }
        verdict.add("wrong_dead_letters", rig.topics().wrongDeadLetters());
        verdict.add("reader_saw_two_open_rows", reader.sawTwoOpenRows());
        verdict.add("reader_saw_no_open_row", reader.sawNoOpenRow());
        verdict.add("unprovoked_exits", exits.get());
    }

    /** What the run was like: how much went through it, and how hard the faults hit. */
    void describe(Figures figures) throws Exception {
        figures.count("changes", rig.accounts.changes());
        figures.count("faults", faults().size());
        faults().stream()
                .distinct()
                .sorted()
                .forEach(fault -> figures.count("faults." + fault, Collections.frequency(faults(), fault)));
        figures.count("stops", stops);
        figures.count(
                "resent_changes",
                Pattern.compile("\"resent\" ?: ?(\\d+)")
                        .matcher(rig.operator.answer("status", "-s", "accounts", "-o", "json"))
                        .results()
                        .mapToLong(count -> Long.parseLong(count.group(1)))
                        .findFirst()
                        .orElseThrow());
        figures.count("aborted_versions", rig.topics().abortedVersions());
        figures.count("bad_records", rig.topics().badRecords());
        figures.count("reader_looks", reader.looks());
        figures.count("status_claims", claims.count());
        figures.count("longest_recovery_seconds", longestRecovery.toSeconds());
        rig.describe(figures);
    }

    private List<Fault> faults() {
        return rounds.stream().flatMap(round -> round.faults().stream()).toList();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        writers.forEach(Client::close);
        readers.forEach(Client::close);
    }
}
