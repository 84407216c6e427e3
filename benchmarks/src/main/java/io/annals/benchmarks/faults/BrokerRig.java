package io.annals.benchmarks.faults;

import io.annals.benchmarks.Copy;
import io.annals.benchmarks.Figures;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Program;
import io.annals.benchmarks.Wait;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.lang3.StringUtils;

/** A deployment with brokers of its own, which two copies of {@code annals run} share. */
abstract class BrokerRig extends Rig {
    static final int PARTITIONS = 4;

    final Brokers brokers;
    private final Topics topics;
    final PostgresSource postgres;
    final List<Copy> copies = new ArrayList<>();
    final Disk stateDisk;

    BrokerRig(Owned owned, Path folder, PostgresSource source, long changes, int brokerCount) throws Exception {
        super(owned, folder, source, changes);
        postgres = source;
        brokers = owned.add(new Brokers(folder, brokerCount, this::link));
        topics = new Topics(brokers.address());
        stateDisk = owned.add(new Disk(256 + changes / 2000));

        offer(Fault.RESTORE_HISTORY_DATABASE, random -> history.restore());
        offer(Fault.KILL_COPY, random -> kill(any(copies, random).program(), random));
        offer(Fault.FREEZE_COPY, random -> any(copies, random).program().freeze(FREEZE));
        offer(Fault.DELETE_STATE, random -> deleteState(any(copies, random), random.nextBoolean()));
        offer(Fault.FILL_STATE_DISK, stateDisk.refusal(), random -> fillStateDisk(copies.get(0)));
        offer(Fault.BAD_RECORDS, topics::sendBadRecords);
        offer(Fault.ADD_PARTITIONS, this::addPartition);
    }

    /** On so few cores a commit takes longer than the default interval, which leaves Streams no time between two. */
    static String kafkaBlock(String address) {
        return """
                name: faults
                kafka:
                  bootstrap.servers: '%s'
                  transaction.timeout.ms: %d
                  session.timeout.ms: %2$d
                  heartbeat.interval.ms: 1000
                  commit.interval.ms: 1000
                  request.timeout.ms: 5000
                  default.api.timeout.ms: 15000
                  acceptable.recovery.lag: 50000
                  probing.rebalance.interval.ms: 60000
                """.formatted(address, TIMEOUT.toMillis());
    }

    /**
     * Writes the configs of the commands and of the copies. The first copy has its data_dir on a disk that can be filled, and
     * the second reaches its servers by links. With the least state_memory, RocksDB writes to its disk often.
     */
    final void configure(String direct, String linked) throws IOException {
        Files.writeString(folder.resolve("annals.yml"), kafkaBlock(brokers.address()) + direct);
        copies.add(copy("copy-0", stateDisk.folder(), kafkaBlock(brokers.address()) + direct));
        copies.add(copy("copy-1", folder, kafkaBlock(brokers.address(Brokers.Route.COPY)) + linked));
    }

    final Copy copy(String name, Path disk, String settings) throws IOException {
        Copy copy = Copy.of(folder, name, disk.resolve(name), settings + "state_memory: 16MB\n", JAVA_OPTIONS);
        own(copy.program());
        return copy;
    }

    final void offerBackfills(Model model) {
        String journal = "faults." + model.history() + "-amend-journal";
        offer(Fault.BACKFILL, random -> operator.backfill(model, random));
        offer(Fault.LARGE_BACKFILL, random -> operator.backfillMany(model, random, () -> brokers.have(journal)));
    }

    final void startBrokers() throws Exception {
        for (Program broker : brokers.nodes()) {
            own(broker).start();
        }
        Wait.until("the brokers", brokers::areWhole);
    }

    final void startCopies() throws IOException {
        for (Copy copy : copies) {
            copy.program().start();
        }
    }

    @Override
    final Topics topics() {
        return topics;
    }

    @Override
    void awaitWhole() throws Exception {
        Wait.until("all replicas to be in sync", brokers::areWhole);
        for (Copy copy : copies) {
            Wait.until(copy.name() + " to be ready", copy::isReady);
        }
    }

    @Override
    final void describe(Figures figures) throws IOException {
        super.describe(figures);
        long finished = 0;
        try (DirectoryStream<Path> logs = Files.newDirectoryStream(folder, "{copy,command}-*.log")) {
            for (Path log : logs) {
                finished += StringUtils.countMatches(Files.readString(log), "finishing annals backfill");
            }
        }
        figures.count("journals_taken_over", finished);
    }

    /** Without all of its data_dir, a copy also comes back under another name. */
    private static void deleteState(Copy copy, boolean whole) throws IOException {
        copy.program().kill();
        PathUtils.deleteDirectory(whole ? copy.dataDir() : copy.dataDir().resolve("state"));
        copy.program().start();
    }

    /** RocksDB may write nothing for a while, but must when it closes and opens. So the copy does both on the full disk. */
    private void fillStateDisk(Copy copy) throws Exception {
        Program program = copy.program();
        program.excuse();
        stateDisk.fill();
        Wait.pause(HOLD);
        program.terminate();
        stateDisk.fill();
        program.start();
        program.excuse();
        Wait.until("the copy to give up or get going", () -> !program.isAlive() || copy.isReady());
        program.kill();
        stateDisk.free();
        program.start();
    }

    /** The connector is not told, so it moves its keys whenever it next looks at the topic. */
    private void addPartition(Random random) throws Exception {
        copies.forEach(copy -> copy.program().excuse());
        brokers.addPartition(CHANGES);
        awaitStop(copies);
        for (Model model : models()) {
            operator.execute(random, "replay", model.history(), "--from", "latest");
        }
        startCopies();
    }
}
