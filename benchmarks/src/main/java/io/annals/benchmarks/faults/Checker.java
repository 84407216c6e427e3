package io.annals.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Compares a history with the source's audit table, in SQL and with none of the product's code. */
final class Checker {
    /** The kinds of difference, which fail a run where nothing covers them. */
    static final List<String> WRONG = List.of(
            "lost", "doubled", "overlapping", "gaps", "out_of_order", "misdated", "wrong_flags", "wrong_current");

    /** A version that is there twice, and that no as-of query returns. */
    static final String REPEATED = "repeated_zero_length";

    private static final String TABLES = """
            BEGIN; SET LOCAL work_mem = '256MB'; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;
            CREATE TEMP TABLE audit (n bigint, id integer, stamp bigint, balance numeric, operation text, earliest timestamptz, latest timestamptz,
                effective timestamptz, xid xid8, deletes boolean GENERATED ALWAYS AS (operation IN ('D', 'T')) STORED);
            CREATE TEMP TABLE actual (id integer, stamp bigint, balance numeric, operation text, valid_from timestamptz, valid_to timestamptz,
                version_seq integer, is_current boolean, is_deleted boolean, seen pg_snapshot);
            CREATE TEMP TABLE allowance (erased integer[], pruned timestamptz, began timestamptz, stopped timestamptz);
            CREATE TEMP TABLE gaps (span tstzrange); CREATE TEMP TABLE mends (span tstzrange)""";

    private static final String COUNTS = """
            SELECT coalesce('covered_by_' || cover, kind), count(*), (array_agg(concat('id ', id, ', stamp ', stamp, ', at ', at) ORDER BY at))[1:4]::text
            FROM findings GROUP BY 1
            UNION ALL SELECT 'exact', count(*), NULL FROM versions v
            WHERE is_original AND NOT EXISTS (SELECT FROM findings f WHERE (f.id, f.stamp, f.at) = (v.id, v.stamp, v.valid_from))""";

    /**
     * @param counts by the kind of difference, or by what covers it; and under "exact", the versions that are as audited
     * @param examples the first few of each kind that nothing covers
     */
    record Result(Map<String, Long> counts, List<String> examples) {}

    private Checker() {}

    /** Takes both tables in the text form of COPY. It works in temporary tables of the database. */
    static Result compare(Connection database, Model model, String audit, String actual, Allowance allowance)
            throws SQLException, IOException {
        try (Statement statement = database.createStatement();
                InputStream comparison = requireNonNull(Checker.class.getResourceAsStream("compare.sql"))) {
            statement.execute(TABLES);
            CopyManager copy = database.unwrap(PGConnection.class).getCopyAPI();
            copy.copyIn("COPY audit FROM STDIN", new StringReader(audit));
            copy.copyIn("COPY actual FROM STDIN", new StringReader(actual));
            copy.copyIn("COPY gaps FROM STDIN", new StringReader(spans(allowance.gaps())));
            copy.copyIn("COPY mends FROM STDIN", new StringReader(spans(allowance.mends())));
            copy.copyIn(
                    "COPY allowance FROM STDIN",
                    new StringReader(String.join(
                            "\t",
                            allowance.erased().stream().map(String::valueOf).collect(joining(",", "{", "}")),
                            allowance.pruned().toString(),
                            allowance.began().toString(),
                            Objects.toString(allowance.stopped(), "\\N"))));
            statement.execute(
                    "ANALYZE audit, actual, allowance, gaps, mends; CREATE TEMP TABLE model AS " + model.versions());
            statement.execute(new String(comparison.readAllBytes(), UTF_8));
            Result result = new Result(new TreeMap<>(), new ArrayList<>());
            try (ResultSet rows = statement.executeQuery(COUNTS)) {
                while (rows.next()) {
                    result.counts.put(rows.getString(1), rows.getLong(2));
                    if (WRONG.contains(rows.getString(1))) {
                        result.examples.add(rows.getString(1) + ": " + rows.getString(3));
                    }
                }
            }
            statement.execute("ROLLBACK");
            return result;
        }
    }

    private static String spans(List<Allowance.Period> periods) {
        return periods.stream()
                .filter(period -> !period.from().isAfter(period.to()))
                .map(period -> "[" + period.from() + "," + period.to() + "]\n")
                .collect(joining());
    }
}
