package io.annals.benchmarks.faults;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;

/** What is done to the source's table. Every row that is written gets a stamp of its own, so every change makes a version and can be told from all others. */
final class Accounts {
    /** The ids from 1 to this are there from the start, so they come by snapshot. */
    static final int FIRST = 5000;

    /** The ids from 1 to this have versions that can be pruned. */
    static final int WITH_PAST = 20;

    /** The lowest ids get half of all changes, so transactions wait for each other, and a key changes many times a batch. */
    private static final int HOT = 200;

    private static final int KEYS = 50_000;

    /** So many ids from -1 down are deleted at the start, and are there to be erased. */
    private static final int ERASABLE = 500;

    /** So many ids below those change only in {@link #mark}. Every partition has some. */
    private static final int MARKS = 300;

    private final Source source;
    private final AtomicLong stamps = new AtomicLong();
    private final AtomicInteger newIds = new AtomicInteger(KEYS);
    private final AtomicInteger erased = new AtomicInteger();

    /** The writers share it, and a migration has it alone, as an application that is deployed with it would. */
    private final ReadWriteLock gate = new ReentrantReadWriteLock(true);

    private final Deque<String> addedColumns = new ArrayDeque<>();
    private volatile String balance = "balance";
    private int migrations;

    Accounts(Source source) {
        this.source = source;
    }

    void create() throws SQLException {
        Sql.execute(source::connect, source.schema(), insert(IntStream.rangeClosed(1, FIRST), "0"), auditAll("R"));
        Sql.execute(source::connect, source.triggers(balance).toArray(String[]::new));
    }

    private String insert(IntStream ids, String amount) {
        return ids.mapToObj(id -> "(" + id + ", " + stamps.incrementAndGet() + ", " + amount + ")")
                .collect(joining(
                        ", ",
                        "INSERT INTO accounts (id, stamp, " + balance + ") VALUES ",
                        " " + source.orUpdate(balance)));
    }

    private String auditAll(String operation) {
        return "INSERT INTO audit (id, stamp, balance, operation, effective) SELECT id, stamp, %s, '%s', effective FROM accounts"
                .formatted(balance, operation);
    }

    private void commit(String statements) throws SQLException {
        Sql.execute(source::connect, source.begin(stamps.incrementAndGet()) + "; " + statements + "; COMMIT");
    }

    /** Gives some keys a past, and returns times between its steps. To prune up to each takes away a few versions more. */
    List<Instant> makePast(int steps) throws SQLException, InterruptedException {
        commit(insert(IntStream.range(-ERASABLE, 0), "1"));
        commit(insert(IntStream.range(-ERASABLE, 0), "1"));
        commit("DELETE FROM accounts WHERE id < 0");
        List<Instant> times = new ArrayList<>();
        while (times.size() < steps) {
            commit(insert(IntStream.rangeClosed(1, WITH_PAST), "1"));
            times.add(Instant.now());
        }
        return times;
    }

    /** Returns an id that has been deleted for good. */
    int nextErasable() {
        return -1 - erased.getAndIncrement() % ERASABLE;
    }

    /** One transaction, of which one in twenty is rolled back. Returns how many statements it had. */
    int change(Connection connection, Random random) throws SQLException {
        // In the order of the ids, so that transactions do not deadlock.
        int[] ids = IntStream.generate(() -> 1 + random.nextInt(random.nextBoolean() ? HOT : KEYS))
                .limit(1 + random.nextInt(30))
                .toArray();
        Arrays.sort(ids);
        gate.readLock().lock();
        try (Statement statement = connection.createStatement()) {
            statement.execute(Arrays.stream(ids)
                    .mapToObj(id -> statement(id, random))
                    .collect(joining(
                            "; ",
                            source.begin(stamps.incrementAndGet()) + "; ",
                            random.nextInt(20) == 0 ? "; ROLLBACK" : "; COMMIT")));
        } finally {
            gate.readLock().unlock();
        }
        return ids.length;
    }

    private String statement(int id, Random random) {
        int dice = random.nextInt(100);
        if (dice < 8) {
            return "DELETE FROM accounts WHERE id = " + id;
        }
        if (dice < 10) {
            return "UPDATE accounts SET id = %d, stamp = %d WHERE id = %d"
                    .formatted(newIds.incrementAndGet(), stamps.incrementAndGet(), id);
        }
        return insert(IntStream.of(id), random.nextInt(-9999, 10_000) + " / 100.0");
    }

    /** Changes keys in every partition. Returns a condition that holds of a history once it has those changes, and so all earlier ones. */
    String mark() throws SQLException {
        long before = stamps.get();
        commit(insert(IntStream.range(-ERASABLE - MARKS, -ERASABLE), "1"));
        return "count(DISTINCT id) FILTER (WHERE id < %d AND stamp > %d) = %d".formatted(-ERASABLE, before, MARKS);
    }

    /** No trigger sees the rows go, and in MySQL a truncate is in no transaction. So nothing else may change meanwhile. */
    void truncate() throws SQLException {
        gate.writeLock().lock();
        try {
            commit(auditAll("T") + "; TRUNCATE accounts");
        } finally {
            gate.writeLock().unlock();
        }
    }

    /** Makes the next of a series of migrations, and returns its statement. */
    String migrate() throws SQLException {
        gate.writeLock().lock();
        try {
            String column = "added_" + migrations;
            String migration = switch (migrations++ % 7) {
                case 0 -> rename();
                case 1 -> add(column, "integer DEFAULT 7");
                case 2 -> source.widen(balance, 12 + Math.min(migrations, 18));
                case 4 -> add(column, "text");
                case 5 -> source.rewrite();
                default -> "ALTER TABLE accounts DROP " + addedColumns.pop();
            };
            Sql.execute(source::connect, migration);
            Sql.execute(source::connect, source.triggers(balance).toArray(String[]::new));
            return migration;
        } finally {
            gate.writeLock().unlock();
        }
    }

    private String rename() {
        String former = balance;
        balance = former.equals("balance") ? "amount" : "balance";
        return "ALTER TABLE accounts RENAME COLUMN " + former + " TO " + balance;
    }

    private String add(String column, String definition) {
        addedColumns.push(column);
        return "ALTER TABLE accounts ADD " + column + " " + definition;
    }

    void failOver() throws Exception {
        source.failOver(gate.writeLock());
    }

    /** What the column of the balance is called today. */
    String balance() {
        return balance;
    }

    long changes() throws SQLException {
        return Long.parseLong(Sql.text(source::connect, "SELECT count(*) FROM audit"));
    }
}
