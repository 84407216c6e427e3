package io.annals.benchmarks.faults;

import io.annals.benchmarks.Copy;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Program;
import io.annals.benchmarks.Wait;
import io.annals.embedded.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** JSON from PostgreSQL, by a Debezium of its own, through three brokers to two copies that write the table and a lake. */
final class ClusterRig extends BrokerRig {
    private final Program debezium;
    private final @Nullable Lake lake;

    /** The programs that still run the earlier release, in the order in which they are upgraded. */
    private final Deque<Program> outdated = new ArrayDeque<>();

    /** @param earlier the program of a release that all begin with, if the run is to upgrade them */
    ClusterRig(Owned owned, Path folder, long changes, boolean withoutPositions, @Nullable Path earlier)
            throws Exception {
        super(owned, folder, owned.add(new PostgresSource()), changes, 3);
        // The earlier release knows no lake.
        lake = earlier == null ? new Lake(folder.resolve("lake")) : null;
        String histories = (lake == null ? "" : lake.settings()) + "histories: [{name: accounts, topic: " + CHANGES
                + ", config: {" + Model.CHANGE_FEED + "}}]\n";
        configure(postgres(history.port()) + histories, postgres(toHistory.port()) + histories);
        Copy spare = copy("copy-2", folder, kafkaBlock(brokers.address()) + postgres(history.port()) + histories);
        debezium = debezium(withoutPositions);
        if (earlier != null) {
            outdated.addAll(List.of(copies.get(0).program(), copies.get(1).program(), debezium));
            outdated.forEach(program -> program.command().command().set(0, earlier.toString()));
            offer(Fault.UPGRADE, random -> upgrade());
        }

        offer(Fault.ADD_AND_REMOVE_COPY, random -> addAndRemove(spare));
        offer(Fault.KILL_BROKER, random -> kill(any(brokers.nodes(), random), random));
        offer(Fault.FREEZE_BROKER, random -> any(brokers.nodes(), random).freeze(FREEZE));
        offer(Fault.KILL_DEBEZIUM, random -> kill(debezium, random));
        offer(Fault.FREEZE_DEBEZIUM, random -> debezium.freeze(FREEZE));
        offerBackfills(Model.PLAIN);
        offer(Fault.EXPIRE_INPUT, this::expireInput);
    }

    /** An {@code annals run} that only captures: its one history waits for a topic that never comes. */
    private Program debezium(boolean withoutPositions) throws IOException {
        String settings = kafkaBlock(brokers.address(Brokers.Route.CONNECTOR))
                + """
                data_dir: debezium
                histories: [{name: none, topic: none}]
                capture:
                  connector.class: io.debezium.connector.postgresql.PostgresConnector
                  topic.prefix: bank
                  topic.creation.default.partitions: %d
                  table.include.list: public.accounts
                  database.hostname: %s
                  database.port: %d
                  database.dbname: postgres
                  database.user: postgres
                  database.password: '%s'
                """.formatted(PARTITIONS, Loopback.HOST, toSource.port(), postgres.password());
        if (withoutPositions) {
            settings += "  transforms: strip\n  transforms.strip.type: " + WithoutPositions.class.getName() + "\n";
        }
        ProcessBuilder builder = annals(Files.writeString(folder.resolve("debezium.yml"), settings), "run");
        if (withoutPositions) {
            builder.environment().put("ANNALS_CLASSPATH", System.getProperty("java.class.path"));
        }
        return program("debezium", builder);
    }

    @Override
    List<Model> models() {
        return List.of(Model.PLAIN);
    }

    @Override
    List<Fault> opening() {
        return Collections.nCopies(outdated.size(), Fault.UPGRADE);
    }

    @Override
    void start() throws Exception {
        startBrokers();
        debezium.start();
        startCopies();
    }

    @Override
    void awaitWhole() throws Exception {
        Wait.until("all replicas to be in sync", brokers::areWhole);
        for (Copy copy : copies) {
            Wait.until(
                    copy.name() + " to be ready",
                    () -> (outdated.contains(copy.program()) && !copy.program().isAlive()) || copy.isReady());
        }
    }

    @Override
    Optional<Lake> lake() {
        return Optional.ofNullable(lake);
    }

    /** A copy of the earlier release may stop once it meets what a newer one has stored. */
    private void upgrade() throws IOException, InterruptedException {
        outdated.stream().filter(program -> !program.equals(debezium)).forEach(Program::excuse);
        Program next = outdated.remove();
        next.terminate();
        next.command().command().set(0, System.getProperty("annals.program"));
        next.start();
    }

    private static void addAndRemove(Copy spare) throws IOException, InterruptedException, TimeoutException {
        spare.program().start();
        Wait.until("the added copy to be ready", spare::isReady);
        Wait.pause(Duration.ofSeconds(2));
        spare.program().terminate();
    }

    /** Changes expire while no copy runs. The remedy is the runbook's. */
    private void expireInput(Random random) throws Exception {
        copies.forEach(copy -> copy.program().kill());
        brokers.expire(CHANGES);
        startCopies();
        copies.forEach(copy -> copy.program().excuse());
        awaitStop(copies);
        operator.execute(random, "replay", "accounts", "--accept-gap");
        startCopies();
        awaitWhole();
        operator.execute(
                random,
                "reconcile",
                "accounts",
                "--max-fraction",
                "1",
                "--source",
                Database.url(source.port()) + "?user=postgres&password=" + postgres.password());
    }
}
