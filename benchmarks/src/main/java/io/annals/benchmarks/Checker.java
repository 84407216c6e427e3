package io.annals.benchmarks;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import org.postgresql.PGConnection;

/** Compares the history table with the source's audit table, in SQL and with none of the product's code. */
final class Checker {
    /** The source's own record of when each change committed. A snapshot's rows are dated by the snapshot. */
    private static final String AUDIT = """
            COPY (SELECT n, id, stamp, balance, operation, CASE WHEN operation <> 'R' THEN pg_xact_commit_timestamp(xmin) END FROM audit)
            TO STDOUT""";

    /** A version with a wrong value is both lost, as it should be, and one too many, as it is. */
    private static final String COMPARISON = """
            WITH paired AS (
                SELECT count(*) FILTER (WHERE audited) - count(*) FILTER (WHERE NOT audited) AS missing
                FROM (SELECT id, stamp, balance, operation, true AS audited FROM audit
                      UNION ALL SELECT id, stamp, balance, operation, false FROM history.accounts) rows
                GROUP BY id, stamp, balance, operation),
            chained AS (
                SELECT h.*, n, committed, lead(valid_from) OVER later AS next_from, lead(n) OVER later AS next_n
                FROM history.accounts h LEFT JOIN audit USING (id, stamp, balance, operation)
                WINDOW later AS (PARTITION BY h.id ORDER BY valid_from, version_seq))
            SELECT * FROM
                (SELECT coalesce(sum(greatest(missing, 0)), 0) AS lost, coalesce(sum(greatest(-missing, 0)), 0) AS doubled FROM paired) p,
                (SELECT count(*) FILTER (WHERE coalesce(valid_to, 'infinity') > next_from OR valid_to < valid_from) AS overlapping,
                        count(*) FILTER (WHERE valid_to < coalesce(next_from, 'infinity')) AS gaps,
                        count(*) FILTER (WHERE next_n < n) AS out_of_order,
                        count(*) FILTER (WHERE valid_from <> committed) AS misdated,
                        count(*) FILTER (WHERE is_deleted <> (operation = 'D')
                                            OR is_current <> (valid_to IS NULL AND operation <> 'D')) AS wrong_flags
                 FROM chained) c""";

    private Checker() {}

    /** How many versions are wrong in each way. All are 0 for an exact history. */
    static Map<String, Long> compare(Connection source, Connection history) throws SQLException, IOException {
        ByteArrayOutputStream audit = new ByteArrayOutputStream();
        source.unwrap(PGConnection.class).getCopyAPI().copyOut(AUDIT, audit);
        try (Statement statement = history.createStatement()) {
            statement.execute("""
                    BEGIN; SET LOCAL work_mem = '512MB'; SET LOCAL jit = off;
                    CREATE TEMP TABLE audit (n bigint, id integer, stamp bigint, balance numeric, operation text, committed timestamptz)""");
            history.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY audit FROM STDIN", new ByteArrayInputStream(audit.toByteArray()));
            statement.execute("ANALYZE audit");
            Map<String, Long> wrong = new LinkedHashMap<>();
            try (ResultSet counts = statement.executeQuery(COMPARISON)) {
                counts.next();
                for (int column = 1; column <= counts.getMetaData().getColumnCount(); column++) {
                    wrong.put(counts.getMetaData().getColumnLabel(column), counts.getLong(column));
                }
            }
            statement.execute("ROLLBACK");
            return wrong;
        }
    }
}
