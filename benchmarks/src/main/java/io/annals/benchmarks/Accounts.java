package io.annals.benchmarks;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** The source's table, the trigger that audits it, and the transactions that change it. */
final class Accounts {
    /** There from the start, so they come by snapshot. */
    static final int FIRST = 5000;
    /** The lowest ids get half of all changes, so transactions wait for each other, and a key changes many times a batch. */
    static final int HOT = 200;

    private static final int KEYS = 50_000;

    /** Every row that is written gets a stamp of its own, so every change makes a version and can be told from all others. */
    private static final String SCHEMA = """
            CREATE TABLE accounts (id integer PRIMARY KEY, stamp bigserial, balance numeric(12,2) NOT NULL);
            CREATE TABLE audit (n bigserial, id integer, stamp bigint, balance numeric(12,2), operation text);
            CREATE SEQUENCE new_ids START %d;
            INSERT INTO accounts (id, balance) SELECT id, 0 FROM generate_series(1, %d) id;
            INSERT INTO audit (id, stamp, balance, operation) SELECT id, stamp, balance, 'R' FROM accounts;
            CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'DELETE' OR NEW.id <> OLD.id THEN
                    INSERT INTO audit (id, stamp, balance, operation) VALUES (OLD.id, OLD.stamp, OLD.balance, 'D');
                END IF;
                IF TG_OP <> 'DELETE' THEN
                    INSERT INTO audit (id, stamp, balance, operation)
                    VALUES (NEW.id, NEW.stamp, NEW.balance, CASE WHEN NEW.id = OLD.id THEN 'U' ELSE 'I' END);
                END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION audit()""".formatted(KEYS + 1, FIRST);

    private static final String UPSERT =
            " ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp, balance = accounts.balance + excluded.balance";

    private Accounts() {}

    static void create(Connection source) throws SQLException {
        try (Statement statement = source.createStatement()) {
            statement.execute(SCHEMA);
        }
    }

    /** One transaction, of which one in twenty is rolled back. Returns how many statements it had. */
    static int change(Connection source, Random random) throws SQLException {
        // In the order of the ids, so that transactions do not deadlock.
        int[] ids = IntStream.generate(() -> 1 + random.nextInt(random.nextBoolean() ? HOT : KEYS))
                .limit(1 + random.nextInt(30))
                .toArray();
        Arrays.sort(ids);
        StringBuilder sql = new StringBuilder("BEGIN;");
        for (int id : ids) {
            sql.append(statement(id, random)).append(';');
        }
        try (Statement statement = source.createStatement()) {
            statement.execute(sql + (random.nextInt(20) == 0 ? "ROLLBACK" : "COMMIT"));
        }
        return ids.length;
    }

    private static String statement(int id, Random random) {
        int dice = random.nextInt(100);
        if (dice < 8) {
            return "DELETE FROM accounts WHERE id = " + id;
        }
        if (dice < 10) {
            return "UPDATE accounts SET id = nextval('new_ids'), stamp = DEFAULT WHERE id = " + id;
        }
        return "INSERT INTO accounts (id, balance) VALUES (" + id + ", " + random.nextInt(-9999, 10_000) + " / 100.0)"
                + UPSERT;
    }

    /** Changes the hot keys, of which every partition has some, and returns a time before that and after all earlier commits. */
    static OffsetDateTime touchAllPartitions(Connection source) throws SQLException {
        try (Statement statement = source.createStatement();
                ResultSet time = statement.executeQuery(
                        "WITH touched AS (INSERT INTO accounts (id, balance) SELECT id, 1 FROM generate_series(1, "
                                + HOT + ") id" + UPSERT + ") SELECT now()")) {
            time.next();
            return time.getObject(1, OffsetDateTime.class);
        }
    }

    static long changes(Connection source) throws SQLException {
        try (Statement statement = source.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM audit")) {
            count.next();
            return count.getLong(1);
        }
    }
}
