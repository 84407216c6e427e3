package io.annals.benchmarks;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.IsolationLevel;

/** The course of one fault run: rounds of faults under load, and then the comparison. */
final class Trial implements AutoCloseable {
    private static final int WRITERS = 4;
    /** After this long the writers rest. On a machine slower than their rate, the table would never catch up. */
    private static final Duration RECOVERY_UNDER_LOAD = Duration.ofSeconds(20);

    private static final String HAS_REACHED =
            "SELECT count(*) >= %d FROM history.accounts WHERE id <= %1$d AND valid_to IS NULL AND valid_from >= ?"
                    .formatted(Accounts.HOT);

    private final Rig rig;
    private final Random random;
    private final Topics topics;
    private final Saboteur saboteur;
    private final OpenRows reader = new OpenRows(Accounts.FIRST);
    private final List<Client> writers = new ArrayList<>();
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(Fault.Part.values().length + 1);
    private final Map<Fault, Integer> caused = new EnumMap<>(Fault.class);
    private final AtomicLong exits = new AtomicLong();
    private volatile Instant restFrom = Instant.MAX;
    private Duration longestRecovery = Duration.ZERO;

    Trial(Rig rig, Random random) {
        this.rig = rig;
        this.random = random;
        topics = new Topics(rig.brokers().address());
        saboteur = new Saboteur(rig, topics);
    }

    /** Goes on until there have been so many faults and so many changes. Returns the counts that must all be 0. */
    Map<String, Long> run(Deck deck, int faults, long changes, int rate) throws Exception {
        begin();
        Client reading = new Client(rig.history()::connect, reader);
        try (reading) {
            startWriters(rate);
            awaitRecovery();
            while (faults() < faults || changes() < changes) {
                strike(deck.nextRound());
                reading.throwIfFailed();
                writers.forEach(Client::throwIfFailed);
            }
            writers.forEach(Client::close);
            Progress.say("comparing");
            return compare();
        }
    }

    private void begin() throws SQLException, IOException, InterruptedException, TimeoutException {
        try (Connection source = rig.source().connect()) {
            Accounts.create(source);
        }
        rig.start();
        Future<?> unused = threads.scheduleWithFixedDelay(this::revive, 1, 1, TimeUnit.SECONDS);
        Wait.until("the snapshot", () -> isTrue("SELECT count(*) >= ? FROM history.accounts", Accounts.FIRST));
        rig.history().backUp();
    }

    private void revive() {
        for (Program program : rig.programs()) {
            try {
                if (program.revive()) {
                    exits.incrementAndGet();
                    Progress.say("a process ended by itself, and is started again. See " + program.log());
                }
            } catch (IOException failure) {
                Progress.say("cannot start the process of " + program.log() + ": " + failure);
            }
        }
    }

    private void startWriters(int rate) {
        while (writers.size() < WRITERS) {
            Random own = new Random(random.nextLong());
            writers.add(new Client(
                    rig.source()::connect,
                    source -> Instant.now().isAfter(restFrom)
                            ? Duration.ofMillis(100)
                            : Duration.ofSeconds(WRITERS)
                                    .multipliedBy(Accounts.change(source, own))
                                    .dividedBy(rate)));
        }
    }

    private void strike(List<Fault> round) throws Exception {
        Progress.say(faults() + " faults and " + changes() + " changes so far; now " + round);
        List<Future<Fault>> striking = new ArrayList<>();
        long delay = 0;
        for (Fault fault : round) {
            Random own = new Random(random.nextLong());
            striking.add(threads.schedule(
                    () -> {
                        saboteur.cause(fault, own);
                        return fault;
                    },
                    delay,
                    TimeUnit.MILLISECONDS));
            delay += random.nextInt(1500);
        }
        for (Future<Fault> fault : striking) {
            caused.merge(fault.get(), 1, Integer::sum);
        }
        long over = System.nanoTime();
        awaitRecovery();
        Duration recovery = Duration.ofNanos(System.nanoTime() - over);
        longestRecovery = recovery.compareTo(longestRecovery) > 0 ? recovery : longestRecovery;
    }

    /** The next faults must find changes flowing, or they would prove little. */
    private void awaitRecovery() throws SQLException, InterruptedException, TimeoutException {
        restFrom = Instant.now().plus(RECOVERY_UNDER_LOAD);
        rig.awaitWhole();
        awaitTable();
        boolean rested = Instant.now().isAfter(restFrom);
        restFrom = Instant.MAX;
        if (rested) {
            Wait.pause(Duration.ofSeconds(2));
        }
    }

    /** Each partition keeps its order, so once these changes are in the table, it should have all earlier ones. */
    private void awaitTable() throws SQLException, InterruptedException, TimeoutException {
        try (Connection source = rig.source().connect()) {
            OffsetDateTime now = Accounts.touchAllPartitions(source);
            Wait.until("the table to catch up", () -> isTrue(HAS_REACHED, now));
        }
    }

    private boolean isTrue(String query, Object value) throws SQLException {
        try (Connection history = rig.history().connect();
                PreparedStatement statement = history.prepareStatement(query)) {
            statement.setObject(1, value);
            try (ResultSet answer = statement.executeQuery()) {
                return answer.next() && answer.getBoolean(1);
            }
        }
    }

    private Map<String, Long> compare() throws Exception {
        Map<String, Long> wrong = new LinkedHashMap<>(compareTable());
        if (caused.containsKey(Fault.RESTORE_HISTORY_DATABASE)) {
            // A restore must not hide what was written wrongly before it.
            rig.history().restore();
            compareTable().forEach((name, count) -> wrong.merge(name, count, Math::max));
        }
        wrong.put("topic_versions_off_by", Math.abs(topics.versions(IsolationLevel.READ_COMMITTED) - changes()));
        wrong.put("wrong_dead_letters", topics.wrongDeadLetters());
        wrong.put("reader_saw_two_open_rows", reader.sawTwoOpenRows());
        wrong.put("reader_saw_no_open_row", reader.sawNoOpenRow());
        return wrong;
    }

    private Map<String, Long> compareTable() throws Exception {
        awaitTable();
        try (Connection source = rig.source().connect();
                Connection history = rig.history().connect()) {
            return Checker.compare(source, history);
        }
    }

    /** What the run was like: how much went through it, and how hard the faults hit. */
    void describe(Figures figures) throws SQLException, TimeoutException {
        figures.count("changes", changes());
        figures.count("faults", faults());
        caused.forEach((fault, count) -> figures.count("faults." + fault, count));
        figures.count("resent_changes", topics.changesSent() - changes());
        figures.count(
                "aborted_versions",
                topics.versions(IsolationLevel.READ_UNCOMMITTED) - topics.versions(IsolationLevel.READ_COMMITTED));
        figures.count("bad_records", topics.badRecords());
        figures.count("reader_looks", reader.looks());
        figures.count("unprovoked_exits", exits.get());
        figures.count("longest_recovery_seconds", longestRecovery.toSeconds());
    }

    private int faults() {
        return caused.values().stream().mapToInt(Integer::intValue).sum();
    }

    private long changes() throws SQLException {
        try (Connection source = rig.source().connect()) {
            return Accounts.changes(source);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        writers.forEach(Client::close);
    }
}
