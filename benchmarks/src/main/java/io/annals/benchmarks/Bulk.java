package io.annals.benchmarks;

import io.annals.embedded.LocalPostgres;
import io.annals.postgres.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.commons.io.file.PathUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "bulk",
        description = "The first snapshot and the amendments, beside PostgreSQL making the same table by SQL.")
final class Bulk implements Callable<Integer> {
    /** What a command takes on so few rows is its start-up. */
    private static final int FEW_ROWS = 100;

    private static final int YARDSTICK_RUNS = 3;

    /** The history's table with its two indexes, as one would make it by hand. */
    private static final String YARDSTICK = """
            CREATE TABLE yardstick AS SELECT *, md5(id || '|' || now()) AS version_id, now() AS valid_from,
              NULL::timestamptz AS valid_to, 0 AS version_seq, true AS is_current, false AS is_deleted,
              'r'::text AS operation, now() AS committed_at, '24023128'::text AS source_position, 0 AS kafka_partition,
              id AS kafka_offset, now() AS loaded_at FROM orders;
            ALTER TABLE yardstick ADD PRIMARY KEY (id, valid_from, version_seq);
            CREATE UNIQUE INDEX ON yardstick (id) WHERE valid_to IS NULL""";

    private enum Part {
        BACKFILL,
        REPLAY,
        ERASE,
        IDLE,
        PAUSE,
        DEBEZIUM
    }

    @Mixin
    private Figures figures = new Figures();

    @Option(names = "--rows", description = "The rows of the table (default: ${DEFAULT-VALUE}).")
    private int rows = 1_000_000;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "PART",
            description = "What follows the snapshot, of: ${COMPLETION-CANDIDATES}.")
    private Set<Part> parts = EnumSet.allOf(Part.class);

    @Override
    public Integer call() throws Exception {
        try (Owned owned = new Owned()) {
            Path folder = Files.createTempDirectory("annals-bulk-");
            owned.add(() -> PathUtils.deleteDirectory(folder));
            LocalPostgres postgres = owned.add(LocalPostgres.start());
            Stage.tune(postgres, "logical");
            CapturedOrders few = owned.add(new CapturedOrders(postgres, folder, "few", FEW_ROWS));
            CapturedOrders many = owned.add(new CapturedOrders(postgres, folder, "many", rows));
            double yardstick = yardstick(many.database());
            figures.ratio("sql.seconds", yardstick);
            compare("snapshot", few::snapshot, many::snapshot, yardstick);
            for (Part part : EnumSet.copyOf(parts)) {
                String name = part.name().toLowerCase(Locale.ROOT);
                switch (part) {
                    case BACKFILL -> compare(name, few::backfill, many::backfill, yardstick);
                    case REPLAY -> compare(name, few::replay, many::replay, yardstick);
                    case ERASE -> compare(name, few::erase, many::erase, yardstick);
                    case IDLE ->
                        figures.ratio("idle_run.seconds", many.catchUp().seconds());
                    case PAUSE ->
                        figures.ratio(
                                "erase.pause_seconds", many.eraseWhileRunning().toMillis() / 1000.0);
                    case DEBEZIUM -> figures.count("debezium.rows_per_second", Math.round(many.debeziumRate()));
                }
            }
        } finally {
            figures.print();
        }
        return 0;
    }

    private static double yardstick(Connection database) throws Exception {
        List<Double> seconds = new ArrayList<>();
        while (seconds.size() < YARDSTICK_RUNS) {
            seconds.add(
                    Usage.of(List.of(), () -> Sql.execute(database, YARDSTICK)).seconds());
            Sql.execute(database, "DROP TABLE yardstick");
        }
        Progress.say("the same table by SQL, seconds: " + seconds);
        return Figures.median(seconds);
    }

    private void compare(String name, Callable<Usage> onFew, Callable<Usage> onMany, double yardstick)
            throws Exception {
        double startUp = onFew.call().seconds();
        Usage whole = onMany.call();
        Progress.say(name + ": " + whole);
        figures.ratio(name + ".seconds", whole.seconds());
        figures.ratio(name + ".start_up_seconds", startUp);
        figures.ratio(name + ".machine_cpu_seconds", whole.machineCpuSeconds());
        figures.count(name + ".peak_megabytes", Math.round(whole.peakMegabytes()));
        figures.ratio(name + "_vs_sql", (whole.seconds() - startUp) / yardstick);
    }
}
