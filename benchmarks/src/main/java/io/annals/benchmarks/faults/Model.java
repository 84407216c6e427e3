package io.annals.benchmarks.faults;

/**
 * The kinds of history that a fault run keeps. Each has its settings, and says in SQL over the audit table which versions it must have:
 * their key, order, values and operation, the bounds of their start, and when their change was committed.
 */
enum Model {
    PLAIN("accounts", "{}", """
            SELECT id, n AS rank, stamp, balance, operation, deletes, earliest, latest, earliest AS committed_from, latest AS committed_to
            FROM audit"""),

    /** A row that leaves the filter is deleted. */
    FILTERED("solvent", "{sql: 'select id, stamp, balance * 2 as doubled from source where balance >= 0'}", """
            SELECT id, n AS rank, CASE WHEN passes THEN stamp ELSE last_stamp END AS stamp, 2 * CASE WHEN passes THEN balance ELSE last_balance END AS balance,
                   CASE WHEN passes OR deletes THEN operation ELSE 'D' END AS operation,
                   NOT passes AS deletes, earliest, latest, earliest AS committed_from, latest AS committed_to
            FROM (SELECT *, lag(passes, 1, false) OVER w AS passed, lag(stamp) OVER w AS last_stamp, lag(balance) OVER w AS last_balance
                  FROM (SELECT *, NOT deletes AND balance >= 0 AS passes FROM audit) tested WINDOW w AS (PARTITION BY id ORDER BY n)) steps
            WHERE passes OR passed"""),

    /** Changes are sorted by their own date, but never across their key's delete. */
    VALID_TIME("effective", "{order_by: valid_time, updated_at: effective, " + Model.CHANGE_FEED + "}", """
            SELECT id, row_number() OVER w AS rank, CASE WHEN deletes THEN lag(stamp) OVER w ELSE stamp END AS stamp,
                   CASE WHEN deletes THEN lag(balance) OVER w ELSE balance END AS balance, operation, deletes,
                   CASE WHEN deletes THEN earliest ELSE greatest(effective, deleted) END AS earliest,
                   CASE WHEN deletes THEN latest ELSE greatest(effective, deleted) END AS latest,
                   earliest AS committed_from, latest AS committed_to
            FROM (SELECT *, count(*) FILTER (WHERE deletes) OVER before AS life, max(earliest) FILTER (WHERE deletes) OVER before AS deleted
                  FROM audit WINDOW before AS (PARTITION BY id ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) lives
            WINDOW w AS (PARTITION BY id ORDER BY life, deletes, effective, n)"""),

    /** The query's row 0 tells which transactions each extract has seen. A version starts at its extract's time, which no commit in it may follow. */
    EXTRACT("extracted", "{unique_key: id, max_deletes: 100%}", """
            WITH first_seen AS (
                SELECT xid, min(valid_from) AS at FROM (SELECT DISTINCT xid FROM audit) transactions
                JOIN (SELECT valid_from, seen FROM actual WHERE id = 0) extracts ON pg_visible_in_snapshot(xid, seen) GROUP BY xid),
            last_seen AS (SELECT DISTINCT ON (id, at) * FROM audit JOIN first_seen USING (xid) ORDER BY id, at, n DESC)
            SELECT id, n AS rank, CASE WHEN deletes THEN last_stamp ELSE stamp END AS stamp, CASE WHEN deletes THEN last_balance ELSE balance END AS balance,
                   NULL::text AS operation, deletes, greatest(at, earliest) AS earliest, at AS latest, at AS committed_from, at AS committed_to
            FROM (SELECT *, lag(deletes, 1, true) OVER w AS was_deleted, lag(stamp) OVER w AS last_stamp, lag(balance) OVER w AS last_balance
                  FROM last_seen WINDOW w AS (PARTITION BY id ORDER BY n)) steps
            WHERE NOT (deletes AND was_deleted)""");

    /** The settings by which a backfill reads the files that {@link Operator} writes. */
    static final String CHANGE_FEED = "unique_key: id, change_feed: {time_col: changed_at, operation_col: op}";

    /** It names the columns by their places, so that it outlives a rename. */
    static final String QUERY =
            "SELECT id, stamp, balance, NULL AS seen FROM accounts a(id, stamp, balance) UNION ALL SELECT 0, 0, 0, pg_current_snapshot()::text";

    private final String history;
    private final String settings;
    private final String versions;

    Model(String history, String settings, String versions) {
        this.history = history;
        this.settings = settings;
        this.versions = versions;
    }

    String history() {
        return history;
    }

    /** Its entry under histories, given the part that says where its changes come from. */
    String entry(String input) {
        return "  - {name: " + history + ", " + input + ", config: " + settings + "}\n";
    }

    String versions() {
        return versions;
    }

    /** The columns of its table that {@link Checker} compares, given what the source calls the balance today. */
    String columns(String balance) {
        return "id, stamp, %s, operation, valid_from, valid_to, version_seq, is_current, is_deleted"
                        .formatted(this == FILTERED ? "doubled" : this == EXTRACT ? "balance" : balance)
                + (this == EXTRACT ? ", seen" : ", NULL");
    }
}
