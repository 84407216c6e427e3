package io.annals.benchmarks.faults;

import io.annals.benchmarks.Program;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.FailablePredicate;
import org.jspecify.annotations.Nullable;

/** Runs Annals' commands as a person would: most are killed half-way first, and each is given again until it succeeds. */
final class Operator implements AutoCloseable {
    private static final int TRIES = 10;
    private static final int KEYS_A_BACKFILL = 50;
    private static final int MOST_VERSIONS = 600;

    private final Path config;
    private final Map<Model, Set<Integer>> erased = new ConcurrentHashMap<>();
    private final Deque<Instant> past = new ArrayDeque<>();
    private final Map<Model, StringBuilder> older = new ConcurrentHashMap<>();
    private volatile @Nullable Program running;
    private Instant pruned = Instant.EPOCH;
    private int backfilled;
    private int commands;
    private int killed;

    Operator(Path config) {
        this.config = config;
    }

    /** Gives it the times up to which it prunes, one after the other. */
    void mayPrune(List<Instant> times) {
        past.addAll(times);
    }

    void replay(Model model, Random random) throws Exception {
        String from = List.of(
                        "earliest", "latest", Instant.now().minusSeconds(40).toString())
                .get(random.nextInt(3));
        execute(random, "replay", model.history(), "--from", from);
    }

    void erase(Model model, int id, Random random) throws Exception {
        execute(random, "erase", model.history(), Integer.toString(id));
        erased.computeIfAbsent(model, none -> new HashSet<>()).add(id);
    }

    void prune(Random random) throws Exception {
        pruned = past.isEmpty() ? pruned : past.remove();
        execute(random, "prune", Model.PLAIN.history(), "--before", pruned.toString());
    }

    /** Gives some of the first keys two versions from long before the snapshot. */
    void backfill(Model model, Random random) throws Exception {
        execute(random, backfillOf(model, 2));
    }

    /** So many versions go by way of a journal. The command is killed while it writes that, or publishes from it. */
    void backfillMany(Model model, Random random, Callable<Boolean> hasJournal) throws Exception {
        List<String> command = executed(backfillOf(model, MOST_VERSIONS));
        kill(command, victim -> hasJournal.call(), Duration.ofMillis(random.nextInt(6000)));
        insist(command);
    }

    private String[] backfillOf(Model model, int versions) throws IOException {
        StringBuilder audit = older.computeIfAbsent(model, none -> new StringBuilder());
        StringBuilder rows = new StringBuilder("id,stamp,balance,effective,changed_at,op\n");
        for (int i = 0; i < KEYS_A_BACKFILL && backfilled < Accounts.FIRST; i++) {
            int id = ++backfilled;
            for (int version = 0; version < versions; version++) {
                String operation = version == 0 ? "I" : "U";
                long stamp = version - (long) MOST_VERSIONS * id;
                Instant time = Instant.parse("2020-01-01T00:00:00Z").plusSeconds(stamp);
                rows.append("%d,%d,1.50,%s,%3$s,%s\n".formatted(id, stamp, time, operation));
                audit.append("%d\t%d\t%1$d\t1.50\t%s\t%s\t%4$s\t%4$s\t\\N\n".formatted(stamp, id, operation, time));
            }
        }
        Path file = Files.writeString(config.resolveSibling("older.csv"), rows);
        return new String[] {"backfill", model.history(), "--from", file.toString()};
    }

    /** For a command that takes --execute. */
    void execute(Random random, String... arguments) throws Exception {
        List<String> command = executed(arguments);
        if (random.nextInt(3) > 0) {
            // Until it has a plan, a command has only read.
            kill(
                    command,
                    victim -> Files.readString(victim.log()).matches("(?s).*(plan:|recovering|lost).*"),
                    Duration.ofMillis(random.nextInt(2000)));
        }
        insist(command);
    }

    private static List<String> executed(String... arguments) {
        return Stream.concat(Stream.of(arguments), Stream.of("--execute")).toList();
    }

    private void kill(List<String> command, FailablePredicate<Program, Exception> hasBegun, Duration after)
            throws Exception {
        try (Program victim = start(command)) {
            Wait.until(command + " to act", () -> !victim.isAlive() || hasBegun.test(victim));
            Wait.pause(after);
            killed += victim.isAlive() ? 1 : 0;
        }
    }

    private void insist(List<String> command) throws IOException, InterruptedException, TimeoutException {
        for (int tries = 1; !succeeds(command); tries++) {
            if (tries == TRIES) {
                throw new TimeoutException(command + " has failed " + TRIES + " times");
            }
            Wait.pause(Duration.ofSeconds(2));
        }
    }

    boolean succeeds(List<String> command) throws IOException, InterruptedException, TimeoutException {
        Program program = finish(command);
        if (!program.hasSucceeded()) {
            Progress.say(command + " has failed. See " + program.log());
        }
        return program.hasSucceeded();
    }

    /** What the command prints, on both of its outputs. */
    String answer(String... arguments) throws IOException, InterruptedException, TimeoutException {
        return Files.readString(finish(List.of(arguments)).log());
    }

    private Program finish(List<String> command) throws IOException, InterruptedException, TimeoutException {
        Program program = start(command);
        Wait.until(command + " to end. See " + program.log(), () -> !program.isAlive());
        return program;
    }

    private Program start(List<String> command) throws IOException {
        ProcessBuilder builder = Rig.annals(config, command.get(0));
        // The rest goes last, since a negative id must follow "--".
        List<String> rest = command.subList(1, command.size());
        rest.stream().filter(argument -> !argument.matches("-\\d+")).forEach(builder.command()::add);
        rest.stream()
                .filter(argument -> argument.matches("-\\d+"))
                .forEach(id -> builder.command().addAll(List.of("--", id)));
        Program program = new Program(
                builder, config.resolveSibling("command-%03d-%s.log".formatted(++commands, command.get(0))));
        running = program;
        program.start();
        return program;
    }

    Set<Integer> erased(Model model) {
        return erased.getOrDefault(model, Set.of());
    }

    Instant pruned(Model model) {
        return model == Model.PLAIN ? pruned : Instant.EPOCH;
    }

    /** What has been backfilled, as rows of the audit table. */
    String older(Model model) {
        return older.getOrDefault(model, new StringBuilder()).toString();
    }

    int killed() {
        return killed;
    }

    @Override
    public void close() {
        Optional.ofNullable(running).ifPresent(Program::close);
    }
}
