package io.annals.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.file.PathUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "faults", description = "Whether the history stays exact while every part fails. Exits with 1 if not.")
final class FaultRun implements Callable<Integer> {
    @Mixin
    private Figures figures = new Figures();

    @Option(names = "--seed", description = "Decides the faults and the transactions (default: ${DEFAULT-VALUE}).")
    private long seed = 1;

    @Option(names = "--faults", description = "At least so many (default: one of each kind).")
    private int faults;

    @Option(names = "--changes", description = "Faults go on until there are so many changes too.")
    private long changes;

    @Option(names = "--rate", description = "Statements a second in the source (default: ${DEFAULT-VALUE}).")
    private int rate = 300;

    @Option(names = "--only", split = ",", paramLabel = "KIND", description = "Some of: ${COMPLETION-CANDIDATES}.")
    private List<Fault> only = List.of();

    @Option(
            names = "--without-positions",
            description = "Takes the log positions out of the changes, so that the checker must find doubles.")
    private boolean withoutPositions;

    @Option(names = "--keep", description = "Keeps the logs of a run that passes, too.")
    private boolean keep;

    @Override
    public Integer call() throws Exception {
        long start = System.nanoTime();
        Path folder = Files.createTempDirectory("annals-faults-");
        Progress.say("seed " + seed + "; logs are in " + folder);
        Map<String, Long> wrong;
        try (Owned owned = new Owned()) {
            wrong = run(owned, folder);
        } catch (TimeoutException stuck) {
            Progress.say("FAILED: " + stuck.getMessage() + ". Logs are in " + folder);
            return 1;
        }
        figures.count("seconds", Duration.ofNanos(System.nanoTime() - start).toSeconds());
        wrong.forEach(figures::count);
        figures.print();
        if (wrong.values().stream().anyMatch(count -> count != 0)) {
            Progress.say("FAILED: the history is not exact. Logs are in " + folder);
            return 1;
        }
        if (!keep) {
            PathUtils.deleteDirectory(folder);
        }
        Progress.say("the history is exact");
        return 0;
    }

    private Map<String, Long> run(Owned owned, Path folder) throws Exception {
        // A fault takes less than 20 seconds on average.
        Rig rig = new Rig(owned, folder, Math.max(changes, 20L * rate * faults), withoutPositions);
        Set<Fault> kinds = kinds(rig);
        if (kinds.isEmpty()) {
            throw new IllegalArgumentException("no kind of fault is left");
        }
        Random random = new Random(seed);
        Trial trial = owned.add(new Trial(rig, random));
        Map<String, Long> wrong =
                trial.run(new Deck(kinds, random), faults == 0 ? kinds.size() : faults, changes, rate);
        trial.describe(figures);
        return wrong;
    }

    private Set<Fault> kinds(Rig rig) {
        Set<Fault> kinds = only.isEmpty() ? EnumSet.allOf(Fault.class) : EnumSet.copyOf(only);
        rig.tableDisk().refusal().or(rig.stateDisk()::refusal).ifPresent(refusal -> {
            for (Fault fault : kinds.stream().filter(Fault::fillsDisk).toList()) {
                Progress.say("SKIPPED " + fault + ": no file system can be mounted here (" + refusal + ")");
                figures.count("skipped." + fault, 1);
                kinds.remove(fault);
            }
        });
        return kinds;
    }
}
