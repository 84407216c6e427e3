package io.annals.benchmarks.faults;

import io.annals.benchmarks.Figures;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Progress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.file.PathUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "faults", description = "Whether the history stays exact while every part fails. Exits with 1 if not.")
public final class FaultRun implements Callable<Integer> {
    private enum Deployment {
        CLUSTER,
        UPGRADE,
        CONNECT,
        POSTGRES,
        MYSQL
    }

    @Option(names = "--deployment", description = "One of: ${COMPLETION-CANDIDATES} (default: ${DEFAULT-VALUE}).")
    private Deployment deployment = Deployment.CLUSTER;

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
            description =
                    "Takes the log positions out of the cluster's changes, so that the checker must find doubles.")
    private boolean withoutPositions;

    @Option(
            names = "--spoil-a-row",
            description = "Changes a value that the checker does not compare, so that annals verify must disagree.")
    private boolean spoilsRow;

    @Option(names = "--keep", description = "Keeps the logs of a run that passes, too.")
    private boolean keep;

    @Override
    public Integer call() throws Exception {
        long start = System.nanoTime();
        Path folder = Files.createTempDirectory("annals-faults-");
        Progress.say("seed " + seed + "; logs are in " + folder);
        Verdict verdict;
        try (Owned owned = new Owned()) {
            verdict = run(owned, folder);
        } catch (TimeoutException | ExecutionException stuck) {
            Progress.say("FAILED: " + stuck.getMessage() + ". Logs are in " + folder);
            return 1;
        }
        figures.count("seconds", Duration.ofNanos(System.nanoTime() - start).toSeconds());
        verdict.describe(figures);
        figures.print();
        if (!verdict.isSound()) {
            Progress.say("FAILED: something is wrong that nothing covers. Logs are in " + folder);
            return 1;
        }
        if (!keep) {
            PathUtils.deleteDirectory(folder);
        }
        Progress.say("the histories are exact, or an incident or a stop covers the difference");
        return 0;
    }

    private Verdict run(Owned owned, Path folder) throws Exception {
        // A fault takes less than 20 seconds on average.
        long room = Math.max(changes, 20L * rate * Math.max(faults, Fault.values().length));
        Rig rig = switch (deployment) {
            case CLUSTER -> new ClusterRig(owned, folder, room, withoutPositions, null);
            case UPGRADE -> new ClusterRig(owned, folder, room, withoutPositions, EarlierRelease.build());
            case CONNECT -> new ConnectRig(owned, folder, room);
            case POSTGRES -> SingleRig.onPostgres(owned, folder, room);
            case MYSQL -> SingleRig.onMySql(owned, folder, room);
        };
        rig.lake().flatMap(any -> Lake.refusal()).ifPresent(why -> skip("lake", why));
        Random random = new Random(seed);
        Trial trial = owned.add(new Trial(rig, random, spoilsRow));
        Verdict verdict = trial.run(new Deck(kinds(rig), rig.opening(), rig::parts, random), faults, changes, rate);
        trial.describe(figures);
        return verdict;
    }

    private Set<Fault> kinds(Rig rig) {
        Set<Fault> offered = rig.strikes().keySet();
        Set<Fault> kinds = EnumSet.copyOf(only.isEmpty() ? offered : only);
        if (!offered.containsAll(kinds)) {
            throw new IllegalArgumentException("this deployment has only these faults: " + offered);
        }
        rig.refusals().forEach((fault, why) -> {
            if (kinds.remove(fault)) {
                skip(fault.toString(), why);
            }
        });
        if (kinds.isEmpty()) {
            throw new IllegalArgumentException("no kind of fault is left");
        }
        return kinds;
    }

    private void skip(String what, String why) {
        Progress.say("SKIPPED " + what + ": " + why);
        figures.count("skipped." + what, 1);
    }
}
