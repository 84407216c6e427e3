package io.annals.testing;

import io.annals.postgres.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** A seeded stream with ties, deletes, returns, updates that change nothing, and runs that are sent again. */
public final class RandomChanges {
    /** The hand-written model: a row for each change, which ends where the key's next begins. */
    private static final String LEAD_QUERY = """
            WITH once AS (SELECT DISTINCT * FROM changes),
            compared AS (
                SELECT *, lag(op) OVER key AS last_op, lag(plan) OVER key AS last_plan
                FROM once WINDOW key AS (PARTITION BY id ORDER BY lsn)),
            real AS (
                SELECT id, lsn, op, CASE op WHEN 'd' THEN last_plan ELSE plan END AS plan, at AS valid_from,
                       lead(at) OVER (PARTITION BY id ORDER BY lsn) AS valid_to
                FROM compared WHERE op <> 'u' OR plan IS DISTINCT FROM last_plan),
            numbered AS (
                SELECT *, (row_number() OVER (PARTITION BY id, valid_from ORDER BY lsn) - 1)::int AS version_seq
                FROM real WHERE op <> 'd' OR %s),
            named AS (
                SELECT *, md5(concat_ws('|', id, valid_from AT TIME ZONE 'UTC', nullif(version_seq, 0))) AS own_id FROM numbered)
            SELECT id, plan, valid_from, valid_to, version_seq, valid_to IS NULL AND op <> 'd', op = 'd', translate(op, 'cud', 'IUD'),
                   CASE op WHEN 'd' THEN md5(lag(own_id) OVER (PARTITION BY id ORDER BY lsn) || '|' || (valid_from AT TIME ZONE 'UTC'))
                   ELSE own_id END
            FROM named""";

    public record Change(int id, String op, String plan, long second, long lsn) {
        public String key() {
            return Events.json("{'id':" + id + "}");
        }

        /** A delete is followed by a null value. */
        public List<String> values() {
            return op.equals("d")
                    ? Arrays.asList(Events.event(op, second, lsn, "{'id':" + id + ",'plan':''}", null), null)
                    : List.of(Events.event(
                            op,
                            second,
                            lsn,
                            null,
                            "{'id':" + id + ",'plan':" + (plan == null ? null : "'" + plan + "'") + "}"));
        }
    }

    private RandomChanges() {}

    public static List<Change> generate(long seed, int keys, int count) {
        Random random = new Random(seed);
        List<Change> source = new ArrayList<>();
        List<Change> sent = new ArrayList<>();
        Set<Integer> live = new HashSet<>();
        long second = 1_700_000_000;
        while (source.size() < count) {
            second += random.nextInt(keys) == 0 ? random.nextInt(100) : 0;
            int id = random.nextInt(keys);
            String op = live.add(id) ? "c" : random.nextInt(4) == 0 && live.remove(id) ? "d" : "u";
            source.add(new Change(
                    id,
                    op,
                    Arrays.asList("free", "pro", "max", null).get(random.nextInt(4)),
                    second,
                    source.size() + 1L));
            sent.add(source.get(source.size() - 1));
            // After a crash the run starts again from some earlier change, and a further crash may cut it short.
            while (random.nextInt(25) == 0) {
                int from = Math.max(0, source.size() - 1 - random.nextInt(20));
                sent.addAll(source.subList(
                        from, random.nextBoolean() ? source.size() : random.nextInt(from, source.size())));
            }
        }
        return sent;
    }

    /** The rows that only one of the table and the lead() query has. */
    public static List<String> differences(Connection sql, List<Change> changes, String table, boolean tombstones)
            throws SQLException {
        Sql.execute(
                sql,
                "DROP TABLE IF EXISTS changes; CREATE TEMP TABLE changes (id bigint, op text, plan text, at timestamptz, lsn bigint)");
        try (PreparedStatement insert =
                sql.prepareStatement("INSERT INTO changes VALUES (?, ?, ?, to_timestamp(?), ?)")) {
            for (Change change : changes) {
                insert.setInt(1, change.id());
                insert.setString(2, change.op());
                insert.setString(3, change.plan());
                insert.setLong(4, change.second());
                insert.setLong(5, change.lsn());
                insert.addBatch();
            }
            insert.executeBatch();
        }
        return Sql.texts(
                sql,
                "WITH theirs AS (" + LEAD_QUERY.formatted(tombstones)
                        + "), ours AS (SELECT id, plan, valid_from, valid_to, version_seq, is_current, is_deleted, operation, version_id FROM "
                        + table + ")"
                        + " SELECT 'missing ' || m::text FROM (TABLE theirs EXCEPT ALL TABLE ours) m UNION ALL SELECT 'extra ' || e::text FROM (TABLE ours EXCEPT ALL TABLE theirs) e");
    }
}
