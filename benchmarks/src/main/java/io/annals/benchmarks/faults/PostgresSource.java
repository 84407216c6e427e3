package io.annals.benchmarks.faults;

import io.annals.benchmarks.Wait;
import io.annals.embedded.LocalPostgres;
import java.io.IOException;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.postgresql.PGConnection;

/** A PostgreSQL source. A failover leaves its replication slots behind. */
final class PostgresSource implements Source, AutoCloseable {
    /** A row is dated up to half a minute back, so that in valid time most changes to a busy key come late. */
    private static final String SCHEMA = """
            CREATE TABLE accounts (id integer PRIMARY KEY, stamp bigint NOT NULL, balance numeric(12,2) NOT NULL,
                effective timestamptz NOT NULL DEFAULT now() - random() * interval '30 s');
            CREATE TABLE audit (n bigserial, id integer, stamp bigint, balance numeric, operation text, effective timestamptz,
                xid xid8 DEFAULT pg_current_xact_id())""";

    private static final String TRIGGER = """
            CREATE OR REPLACE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'DELETE' OR NEW.id <> OLD.id THEN
                    INSERT INTO audit (id, stamp, balance, operation) VALUES (OLD.id, OLD.stamp, OLD.%s, 'D');
                END IF;
                IF TG_OP <> 'DELETE' THEN
                    INSERT INTO audit (id, stamp, balance, operation, effective)
                    VALUES (NEW.id, NEW.stamp, NEW.%1$s, CASE WHEN NEW.id = OLD.id THEN 'U' ELSE 'I' END, NEW.effective);
                END IF;
                RETURN NULL;
            END $$;
            CREATE OR REPLACE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION audit()""";

    private static final String AUDIT = """
            COPY (SELECT n, id, stamp, balance, operation, committed, committed, effective, xid
                  FROM (SELECT *, CASE WHEN operation <> 'R' THEN pg_xact_commit_timestamp(xmin) END AS committed FROM audit) timed) TO STDOUT""";

    private volatile Database primary = new Database(LocalPostgres.start());

    PostgresSource() throws Exception {
        // Else a sender whose client is cut off keeps the slot for a minute.
        primary.configure("track_commit_timestamp = on", "wal_sender_timeout = '20s'");
    }

    String password() {
        return primary.password();
    }

    @Override
    public Connection connect() throws SQLException {
        return primary.connect();
    }

    @Override
    public int port() {
        return primary.port();
    }

    @Override
    public String schema() {
        return SCHEMA;
    }

    @Override
    public List<String> triggers(String balance) {
        return List.of(TRIGGER.formatted(balance));
    }

    @Override
    public String begin(long number) {
        return "BEGIN";
    }

    @Override
    public String orUpdate(String balance) {
        return "ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp, effective = excluded.effective, %s = accounts.%1$s + excluded.%1$s"
                .formatted(balance);
    }

    @Override
    public String widen(String balance, int digits) {
        return "ALTER TABLE accounts ALTER %s TYPE numeric(%d,2)".formatted(balance, digits);
    }

    @Override
    public String rewrite() {
        return "VACUUM FULL accounts";
    }

    @Override
    public String audit() throws SQLException, IOException {
        try (Connection connection = connect()) {
            StringWriter rows = new StringWriter();
            connection.unwrap(PGConnection.class).getCopyAPI().copyOut(AUDIT, rows);
            return rows.toString();
        }
    }

    @Override
    public void kill(Duration down) throws Exception {
        primary.kill(down);
    }

    @Override
    public void failOver(Lock writers) throws Exception {
        Database replica = new Database(LocalPostgres.start());
        Database former = primary;
        try {
            replica.follow(former);
            writers.lock();
            try {
                String end = Sql.text(former::connect, "SELECT pg_current_wal_flush_lsn()");
                Wait.until(
                        "the replica",
                        () -> Sql.isTrue(replica::connect, "SELECT pg_last_wal_replay_lsn() >= '" + end + "'"));
                former.kill();
                Sql.execute(replica::connect, "SELECT pg_promote()");
                primary = replica;
            } finally {
                writers.unlock();
            }
        } finally {
            (primary.equals(replica) ? former : replica).close();
        }
    }

    @Override
    public void close() throws IOException {
        primary.close();
    }
}
