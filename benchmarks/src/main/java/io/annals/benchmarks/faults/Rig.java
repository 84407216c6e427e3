package io.annals.benchmarks.faults;

import io.annals.benchmarks.Copy;
import io.annals.benchmarks.Figures;
import io.annals.benchmarks.OtherPrograms;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Program;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import io.annals.embedded.LocalPostgres;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;

/** A deployment that a fault run strikes, with the faults that it can have. Every part is a process of its own, on loopback. */
abstract class Rig {
    static final String CHANGES = "bank.public.accounts";

    /** Of transactions and of group sessions. Shorter than the defaults, only so that more faults fit in a run. */
    static final Duration TIMEOUT = Duration.ofSeconds(8);

    /** Past the transaction's and the session's timeout, and a broker's session of 9 seconds. */
    static final Duration FREEZE = TIMEOUT.plusSeconds(4);

    /** Past the writer's lock_timeout. */
    static final Duration HOLD = Duration.ofSeconds(7);

    /** Many JVMs that keep starting anew share a few cores. */
    static final String JAVA_OPTIONS = "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

    /** Causes a fault, lets it last, and removes its cause. Recovering is left to the parts, unless Annals stops and asks. */
    interface Strike {
        void cause(Random random) throws Exception;
    }

    final Owned owned;
    final Path folder;
    final Source source;
    final Accounts accounts;
    final Database history;
    final Link toSource;
    final Link toHistory;
    final Operator operator;
    final List<Link> links = new ArrayList<>();
    final List<Program> programs = new ArrayList<>();
    private final Map<Fault, Strike> strikes = new EnumMap<>(Fault.class);
    private final Map<Fault, String> refusals = new EnumMap<>(Fault.class);
    private Callable<?> atStop = () -> true;

    /** Starts the history's database, on a disk that is sized for so many changes. The commands' config is annals.yml in the folder. */
    Rig(Owned owned, Path folder, Source source, long changes) throws Exception {
        this.owned = owned;
        this.folder = folder;
        this.source = source;
        accounts = new Accounts(source);
        Disk disk = owned.add(new Disk(900 + changes / 250));
        history = owned.add(new Database(LocalPostgres.start(disk.folder())));
        history.configure("max_wal_size = '128MB'");
        toSource = link("the source", source::port);
        toHistory = link("the history's database", history::port);
        operator = owned.add(new Operator(folder.resolve("annals.yml")));

        offer(Fault.KILL_HISTORY_DATABASE, random -> history.kill(down(random)));
        offer(Fault.RESTART_HISTORY_DATABASE, random -> {
            history.stop();
            history.start();
        });
        offer(
                Fault.LOCK_TABLE,
                random -> Sql.execute(
                        history::connect,
                        "BEGIN; LOCK history.accounts IN ACCESS EXCLUSIVE MODE; SELECT pg_sleep(" + HOLD.toSeconds()
                                + "); COMMIT"));
        // PostgreSQL refuses the write, or shuts down if it is its log that cannot grow.
        offer(Fault.FILL_TABLE_DISK, disk.refusal(), random -> {
            disk.fill();
            Wait.pause(HOLD);
            disk.free();
            history.start();
        });
        offer(Fault.KILL_SOURCE, random -> source.kill(down(random)));
        offer(Fault.TRUNCATE, random -> accounts.truncate());
        offer(Fault.CUT_ONE_WAY, random -> cut(Set.of(any(List.of(Link.Way.values()), random)), random));
        offer(Fault.CUT_BOTH_WAYS, random -> cut(Set.of(Link.Way.values()), random));
        offer(Fault.REPLAY, random -> operator.replay(any(models(), random), random));
        offer(
                Fault.ERASE,
                random -> operator.erase(
                        any(
                                models().stream()
                                        .filter(model -> model != Model.EXTRACT)
                                        .toList(),
                                random),
                        accounts.nextErasable(),
                        random));
    }

    abstract List<Model> models();

    /** Starts all but the history's database. The source has its table by then. */
    abstract void start() throws Exception;

    /** Returns once it could lose any one part again. */
    abstract void awaitWhole() throws Exception;

    abstract Topics topics() throws IOException;

    /** Whether annals run writes the tables, and so keeps annals_status and annals_incidents. */
    boolean keepsStatus() {
        return true;
    }

    /** Whether its source's positions leave doubt about a resend, which the rules then settle by a version of zero length. */
    boolean mayRepeat() {
        return false;
    }

    /** The parts that the fault keeps busy. */
    Set<Fault.Part> parts(Fault fault) {
        return fault.parts();
    }

    /** The faults that come once each, at the start. */
    List<Fault> opening() {
        return List.of();
    }

    Optional<Lake> lake() {
        return Optional.empty();
    }

    /** Starts again what has ended with no fault to cause it, as a service manager would, and names each. */
    List<String> revive() throws Exception {
        List<String> ended = new ArrayList<>();
        for (Program program : programs) {
            if (program.revive()) {
                ended.add(program.log().toString());
            }
        }
        return ended;
    }

    void describe(Figures figures) throws IOException {
        figures.count("commands_killed_half_way", operator.killed());
    }

    final void offer(Fault fault, Strike strike) {
        strikes.put(fault, strike);
    }

    /** For a fault that this machine may refuse. */
    final void offer(Fault fault, Optional<String> refusal, Strike strike) {
        offer(fault, strike);
        refusal.ifPresent(why -> refusals.put(fault, why));
    }

    final Map<Fault, Strike> strikes() {
        return strikes;
    }

    final Map<Fault, String> refusals() {
        return refusals;
    }

    /** Says what is done while Annals has stopped to ask, before the remedy. */
    final void atStop(Callable<?> check) {
        atStop = check;
    }

    /** Waits until these have ended because a history has stopped. They must have been excused. */
    final void awaitStop(List<Copy> copies) throws Exception {
        Wait.until(
                "Annals to stop",
                () -> copies.stream().noneMatch(copy -> copy.program().isAlive()));
        if (copies.stream().anyMatch(copy -> copy.program().hasSucceeded())) {
            throw new IllegalStateException("a copy has stopped with the exit code 0");
        }
        atStop.call();
    }

    final Link link(String name, IntSupplier port) throws IOException {
        Link link = owned.add(new Link(name, port));
        links.add(link);
        return link;
    }

    final Program program(String name, ProcessBuilder command) {
        return own(new Program(command, folder.resolve(name + ".log")));
    }

    final Program own(Program program) {
        programs.add(owned.add(program));
        return program;
    }

    private void cut(Set<Link.Way> ways, Random random) throws InterruptedException {
        Link link = any(links, random);
        Progress.say("cutting the link to " + link + " " + ways);
        link.cut(ways);
        Wait.pause(random.nextBoolean() ? FREEZE : down(random));
        link.mend(random.nextBoolean());
    }

    /** The postgres block, for a connection to this port. */
    final String postgres(int port) {
        return "postgres: {url: '%s', user: postgres, password: '%s'}\n"
                .formatted(Database.url(port), history.password());
    }

    static ProcessBuilder annals(Path config, String command) {
        return withDriver(Program.annals(config, JAVA_OPTIONS, command));
    }

    static ProcessBuilder withDriver(ProcessBuilder annals) {
        annals.environment()
                .put(
                        "ANNALS_CLASSPATH",
                        OtherPrograms.FOLDER.resolve("mysql-connector-j.jar").toString());
        return annals;
    }

    static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Some come back before they are missed, and some after. */
    static Duration down(Random random) {
        return Duration.ofMillis(random.nextLong(random.nextBoolean() ? 1000 : TIMEOUT.toMillis()));
    }

    static void kill(Program program, Random random) throws IOException, InterruptedException {
        program.kill();
        Wait.pause(down(random));
        program.start();
    }
}
