package io.annals.benchmarks;

import static java.util.stream.Collectors.joining;

import io.annals.base.HistoryId;
import io.annals.deployment.Control;
import io.annals.deployment.source.ExtractNotes;
import io.annals.input.ExtractSettings;
import io.annals.kafka.Cluster;
import io.annals.postgres.Catalog;
import io.annals.postgres.Sql;
import io.annals.schema.table.TableName;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How long a running Annals takes to find a few changes in a large table by a query, beside the SQL that a dbt snapshot runs for that. */
final class ExtractCost {
    private static final int UPDATES = 200;
    private static final int INSERTS = 100;
    private static final int DELETES = 100;

    /** The three statements of dbt's check strategy on PostgreSQL, with hard_deletes: invalidate. Its parameter says that a row differs. */
    private static final String DBT = """
            CREATE TEMP TABLE staged AS
            WITH query AS (SELECT * FROM orders),
            open AS (SELECT *, id AS dbt_unique_key FROM snapshot WHERE dbt_valid_to IS NULL),
            to_insert AS (
              SELECT *, id AS dbt_unique_key, localtimestamp AS dbt_updated_at, localtimestamp AS dbt_valid_from, NULL::timestamp AS dbt_valid_to,
                md5(coalesce(id::varchar, '') || '|' || coalesce(localtimestamp::varchar, '')) AS dbt_scd_id FROM query),
            to_update AS (
              SELECT *, id AS dbt_unique_key, localtimestamp AS dbt_updated_at, localtimestamp AS dbt_valid_from, localtimestamp AS dbt_valid_to FROM query),
            to_delete AS (SELECT *, id AS dbt_unique_key FROM query)
            SELECT 'insert' AS change, s.* FROM to_insert s LEFT JOIN open o ON o.dbt_unique_key = s.dbt_unique_key WHERE o.dbt_unique_key IS NULL OR %1$s
            UNION ALL SELECT 'update', s.*, o.dbt_scd_id FROM to_update s JOIN open o ON o.dbt_unique_key = s.dbt_unique_key WHERE %1$s
            UNION ALL SELECT 'delete', s.*, localtimestamp, localtimestamp, localtimestamp, o.dbt_scd_id
              FROM open o LEFT JOIN to_delete s ON o.dbt_unique_key = s.dbt_unique_key WHERE s.dbt_unique_key IS NULL;
            UPDATE snapshot SET dbt_valid_to = staged.dbt_valid_to FROM staged
              WHERE staged.dbt_scd_id = snapshot.dbt_scd_id AND change IN ('update', 'delete') AND snapshot.dbt_valid_to IS NULL;
            INSERT INTO snapshot SELECT %2$s, dbt_scd_id, dbt_updated_at, dbt_valid_from, dbt_valid_to FROM staged WHERE change = 'insert';
            DROP TABLE staged""";

    private final Plan plan;
    private final String name;
    private final Connection database;
    private final int rows;

    /** Long enough for the source to be changed and dbt's SQL to run between two extracts. */
    private final Duration every;

    private int round;

    private ExtractCost(Plan plan, String name, Connection database, int rows) {
        this.plan = plan;
        this.name = name;
        this.database = database;
        this.rows = rows;
        every = Duration.ofSeconds(20 + rows / 200_000);
    }

    static void measure(Plan plan, String name, int rows, boolean withDbt) throws Exception {
        try (Connection database = plan.stage().connect()) {
            new ExtractCost(plan, name, database, rows).measure(withDbt);
        }
        plan.stage().clear(name);
    }

    private void measure(boolean withDbt) throws Exception {
        Sql.execute(
                database,
                "CREATE SCHEMA " + name + "; SET search_path = " + name + "; CREATE TABLE orders AS "
                        + OrderRows.between(1, rows)
                        + "; ALTER TABLE orders ADD PRIMARY KEY (id); CREATE TABLE snapshot AS SELECT *, md5(id::text) AS dbt_scd_id, localtimestamp AS dbt_updated_at,"
                        + " localtimestamp AS dbt_valid_from, NULL::timestamp AS dbt_valid_to FROM orders WHERE "
                        + withDbt);
        Sql.execute(database, "VACUUM ANALYZE orders, snapshot");
        Stage stage = plan.stage();
        Path config = Files.writeString(
                stage.folder().resolve(name + ".yml"),
                stage.config(name, true)
                        + """
                data_dir: %s
                histories:
                  - name: history
                    extract: {url: '%s', user: postgres, password: '%s', every: %ds, query: select * from %1$s.orders}
                    config: {schema: %1$s, unique_key: id, hard_deletes: invalidate}
                """.formatted(
                                        name,
                                        stage.postgres().url("postgres"),
                                        stage.postgres().password(),
                                        every.toSeconds()));
        long began = System.nanoTime();
        try (Program annals = stage.start(name, Program.annals(config, "-Xmx512m"))) {
            // No row shows before the whole extract is in Kafka, which can take longer than one wait may.
            while (annals.isAlive() && !Catalog.exists(database, new TableName(name, "history"))) {
                Wait.pause(Duration.ofMillis(200));
            }
            for (long loaded = rows / 20; loaded <= rows; loaded += rows / 20) {
                await(
                        annals,
                        "SELECT n_tup_ins >= " + loaded
                                + " FROM pg_stat_user_tables WHERE relid = 'history'::regclass");
            }
            plan.figures()
                    .count(
                            name + ".first_seconds",
                            Duration.ofNanos(System.nanoTime() - began).toSeconds());
            Sql.execute(database, "VACUUM ANALYZE history");
            Instant before = lastExtract();
            Wait.until("an extract", () -> !annals.isAlive() || lastExtract().isAfter(before));
            List<Double> theirs = new ArrayList<>();
            List<Double> ours = plan.repeat(() -> round(annals, withDbt ? theirs : null));
            Progress.say(name + ", seconds: " + ours + (withDbt ? ", and dbt's SQL: " + theirs : ""));
            plan.figures().ratio(name + ".seconds", Figures.median(ours));
            plan.figures()
                    .count(
                            name + ".peak_megabytes",
                            Math.round(
                                    Usage.of(List.of(annals.handle()), () -> {}).peakMegabytes()));
            if (withDbt) {
                plan.figures().ratio(name + ".dbt_seconds", Figures.median(theirs));
                plan.figures().ratio("extract_time_vs_dbt", Figures.median(ours) / Figures.median(theirs));
            }
            verify(withDbt);
        }
    }

    /** Returns the seconds from when an extract is due until its changes are in the table. */
    private double round(Program annals, @Nullable List<Double> theirs) throws Exception {
        Instant due = lastExtract().plus(every);
        change();
        if (theirs != null) {
            theirs.add(Usage.of(List.of(), this::runDbt).seconds());
        }
        if (Instant.now().isAfter(due)) {
            throw new TimeoutException("the next extract began before the round was ready");
        }
        String changed =
                "SELECT count(*) = " + (UPDATES + INSERTS) + " FROM history WHERE valid_to IS NULL AND status = 'round "
                        + round + "' AND id IN (" + changedIds() + ")";
        String deleted =
                "SELECT count(*) = 0 FROM history WHERE valid_to IS NULL AND id IN (" + ids(UPDATES, DELETES) + ")";
        Wait.pause(Duration.between(Instant.now(), due));
        while (!Sql.isTrue(database, changed) || !Sql.isTrue(database, deleted)) {
            annals.throwIfEnded();
            Wait.pause(Duration.ofMillis(50));
        }
        return Duration.between(due, Instant.now()).toMillis() / 1000.0;
    }

    private Instant lastExtract() {
        Control control = new Control(plan.stage().cluster(), name);
        control.log().catchUp();
        return new ExtractNotes(control.log(), new HistoryId("history", "history", Map.of()))
                .lastTry()
                .orElseThrow();
    }

    /** Ids that are spread over the table, and that no other round has. */
    private String ids(int first, int count) {
        return IntStream.range(first, first + count)
                .mapToObj(i -> String.valueOf((long) i * (rows / (UPDATES + DELETES)) + round))
                .collect(joining(", "));
    }

    private String changedIds() {
        return ids(0, UPDATES)
                + IntStream.rangeClosed(1, INSERTS)
                        .mapToObj(i -> ", " + (rows + round * INSERTS + i))
                        .collect(joining());
    }

    private void change() throws SQLException {
        round++;
        Sql.execute(
                database,
                "INSERT INTO orders " + OrderRows.between(rows + round * INSERTS + 1, rows + (round + 1) * INSERTS)
                        + "; UPDATE orders SET status = 'round " + round + "' WHERE id IN (" + changedIds()
                        + "); DELETE FROM orders WHERE id IN (" + ids(UPDATES, DELETES) + ")");
    }

    private void runDbt() throws SQLException {
        String differs = OrderRows.COLUMNS.stream()
                .map("o.%1$s <> s.%1$s OR (o.%1$s IS NULL) <> (s.%1$s IS NULL)"::formatted)
                .collect(joining(" OR ", "(", ")"));
        Sql.execute(database, DBT.formatted(differs, String.join(", ", OrderRows.COLUMNS)));
    }

    /** Each has the source's rows open and one version for each change, and Kafka has got nothing but the changes. */
    private void verify(boolean withDbt) throws SQLException {
        long versions = rows + (long) round * (UPDATES + INSERTS);
        for (String table : withDbt ? List.of("history", "snapshot") : List.of("history")) {
            String sum = OrderRows.sumFrom();
            if (!Sql.isTrue(
                    database,
                    "SELECT (SELECT count(*) FROM %s) = %d AND (%s%1$s WHERE %svalid_to IS NULL) = (%3$sorders)"
                            .formatted(table, versions, sum, table.equals("history") ? "" : "dbt_"))) {
                throw new IllegalStateException(table + " differs from its source");
            }
        }
        Cluster cluster = plan.stage().cluster();
        AtomicLong records = new AtomicLong();
        cluster.reader()
                .readAll(
                        cluster.topics()
                                .find(ExtractSettings.topic(name, "history"))
                                .orElseThrow(),
                        record -> records.incrementAndGet());
        plan.figures().count(name + ".records_for_unchanged_rows", records.get() - versions - (long) round * DELETES);
    }

    private void await(Program annals, String query) throws Exception {
        Wait.until(query, () -> !annals.isAlive() || Sql.isTrue(database, query));
        annals.throwIfEnded();
    }
}
