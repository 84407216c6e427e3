package io.annals.benchmarks;

import io.annals.benchmarks.Orders.Change;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "late", description = "What order_by: valid_time costs, in time and in state.")
final class LateChanges implements Callable<Integer> {
    private static final String LOG_ORDER = "updated_at: updated_at";
    private static final String VALID_TIME = LOG_ORDER + ", order_by: valid_time";
    /** After one more, in which the JVM compiles. */
    private static final int ROUNDS = 3;

    private static final int SHORT_HISTORY = 10;

    private final Random random = new Random(1);

    @Mixin
    private Figures figures = new Figures();

    @Option(
            names = "--size",
            description = "The long history's versions, and the changes in a round (default: ${DEFAULT-VALUE}).")
    private int size = 100_000;

    @Override
    public Integer call() throws IOException, SQLException {
        try (Stage stage = new Stage()) {
            for (boolean loadsTable : List.of(false, true)) {
                String scope = loadsTable ? "to_table" : "to_topic";
                cost(stage, scope, loadsTable);
                throughput(stage, scope, loadsTable);
            }
            state(stage);
        }
        figures.print();
        return 0;
    }

    /** Each late change lands anywhere in its key's history. A short history gets one, so that it stays short. */
    private void cost(Stage stage, String scope, boolean loadsTable) throws IOException, SQLException {
        int lot = size / 10;
        int shortKeys = lot * (ROUNDS + 1);
        // Several long ones, so that both kinds keep all partitions busy.
        int longKeys = 4;
        List<Double> inLong = new ArrayList<>();
        List<Double> inShort = new ArrayList<>();
        try (Job job = new Job(stage, "cost_" + scope, VALID_TIME, loadsTable)) {
            job.feed(inOrder(0, longKeys, 0, size));
            job.feed(inOrder(longKeys, shortKeys, 0, SHORT_HISTORY));
            for (int round = 0; round <= ROUNDS; round++) {
                long first = longKeys + (long) round * lot;
                inLong.add(job.feed(LongStream.range(0, lot).mapToObj(i -> late(i % longKeys, size))));
                inShort.add(job.feed(LongStream.range(0, lot).mapToObj(i -> late(first + i, SHORT_HISTORY))));
            }
            job.verify();
        }
        figures.count(scope + ".micros_per_late_change.long_history", Math.round(warm(inLong) * 1e6 / lot));
        figures.count(scope + ".micros_per_late_change.short_history", Math.round(warm(inShort) * 1e6 / lot));
        figures.ratio(scope + ".long_vs_short", warm(inLong) / warm(inShort));
    }

    /** In log order all changes are on time, and in valid time one in twenty is dated anywhere in its key's past. */
    private void throughput(Stage stage, String scope, boolean loadsTable) throws IOException, SQLException {
        int versions = 5;
        List<Double> log = new ArrayList<>();
        List<Double> sorted = new ArrayList<>();
        try (Job inLogOrder = new Job(stage, "log_" + scope, LOG_ORDER, loadsTable);
                Job inValidTime = new Job(stage, "sorted_" + scope, VALID_TIME, loadsTable)) {
            for (int round = 0; round <= ROUNDS; round++) {
                log.add(inLogOrder.feed(inOrder(0, size / versions, round * versions, versions)));
                sorted.add(inValidTime.feed(inOrder(0, size / versions, round * versions, versions)
                        .map(change -> random.nextInt(20) == 0
                                ? new Change(change.id(), change.time(), random.nextDouble() * change.time())
                                : change)));
            }
            inLogOrder.verify();
            inValidTime.verify();
        }
        figures.count(scope + ".changes_per_second.log_order", Math.round(size / warm(log)));
        figures.count(scope + ".changes_per_second.5_percent_late", Math.round(size / warm(sorted)));
        figures.ratio(scope + ".late_vs_log_order", warm(log) / warm(sorted));
    }

    /** Each key changes once a second. */
    private void state(Stage stage) throws IOException, SQLException {
        int versions = 100;
        for (boolean windowed : List.of(false, true)) {
            String name = windowed ? "window" : "no_window";
            try (Job job = new Job(stage, name, VALID_TIME + (windowed ? ", late_window: 20s" : ""), false)) {
                for (int round = 1; round <= ROUNDS + 1; round++) {
                    job.feed(inOrder(0, size / versions, (round - 1) * versions, versions));
                    Job.State state = job.state();
                    figures.count(name + ".state_entries.after_" + round * size, state.entries());
                    figures.count(name + ".state_bytes.after_" + round * size, state.bytes());
                }
            }
        }
    }

    /** The keys take turns, and each one's versions are a second apart. */
    private static Stream<Change> inOrder(long firstKey, int keys, int firstVersion, int versions) {
        return LongStream.range(0, (long) keys * versions).mapToObj(i -> {
            long second = firstVersion + i / keys + 1;
            return new Change(firstKey + i % keys, (double) second, (double) second);
        });
    }

    private Change late(long key, int versions) {
        return new Change(key, size + 1, 1 + random.nextDouble() * (versions - 1));
    }

    private static double warm(List<Double> rounds) {
        return Figures.median(rounds.subList(1, rounds.size()));
    }
}
