package io.annals.benchmarks;

import io.annals.embedded.LocalPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** The deployment that a fault run strikes: every part is a process of its own, on loopback. */
final class Rig {
    static final int PARTITIONS = 4;
    static final String CHANGES = "bank.public.accounts";
    static final String VERSIONS = "faults.history.accounts";
    /** Of transactions and of group sessions. Shorter than the defaults, only so that more faults fit in a run. */
    static final Duration TIMEOUT = Duration.ofSeconds(8);

    /** Seven JVMs that keep starting anew share a few cores. */
    private static final String JAVA_OPTIONS = "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

    private final Disk tableDisk;
    private final Disk stateDisk;
    private final Database source;
    private final Database history;
    private final Brokers brokers;
    private final Program debezium;
    private final List<Copy> copies;
    private final Copy spare;

    /** Starts the databases. The disks are sized for so many changes. */
    Rig(Owned owned, Path folder, long changes, boolean withoutPositions) throws Exception {
        brokers = owned.add(new Brokers(folder, JAVA_OPTIONS));
        tableDisk = owned.add(new Disk(640 + changes / 800));
        stateDisk = owned.add(new Disk(256));
        source = owned.add(new Database(LocalPostgres.start()));
        source.configure("track_commit_timestamp = on");
        history = owned.add(new Database(LocalPostgres.start(tableDisk.folder())));
        history.configure("max_wal_size = '128MB'");

        debezium = owned.add(debezium(folder, withoutPositions));
        copies = List.of(
                copy(folder, "copy-0", stateDisk.folder().resolve("copy-0")),
                copy(folder, "copy-1", folder.resolve("copy-1")));
        spare = copy(folder, "copy-2", folder.resolve("copy-2"));
        copies.forEach(copy -> owned.add(copy.program()));
        owned.add(spare.program());
    }

    /** On so few cores a commit takes longer than the default interval, which leaves Streams no time between two. */
    private String kafka() {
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
                """.formatted(brokers.address(), TIMEOUT.toMillis());
    }

    /** With the least state_memory, RocksDB writes to its disk often. */
    private Copy copy(Path folder, String name, Path dataDir) throws IOException {
        String settings = kafka()
                + """
                state_memory: 16MB
                postgres: {url: '%s', user: postgres, password: '%s'}
                histories: [{name: accounts, topic: %s}]
                """.formatted(
                        history.server().url("postgres"), history.server().password(), CHANGES);
        return Copy.of(folder, name, dataDir, settings, JAVA_OPTIONS);
    }

    /** An {@code annals run} that only captures: its one history waits for a topic that never comes. */
    private Program debezium(Path folder, boolean withoutPositions) throws IOException {
        LocalPostgres server = source.server();
        String settings = kafka() + """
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
                """.formatted(PARTITIONS, server.host(), server.port(), server.password());
        if (withoutPositions) {
            settings += "  transforms: strip\n  transforms.strip.type: " + WithoutPositions.class.getName() + "\n";
        }
        ProcessBuilder builder =
                Program.annals(Files.writeString(folder.resolve("debezium.yml"), settings), JAVA_OPTIONS);
        builder.environment().put("ANNALS_CLASSPATH", System.getProperty("java.class.path"));
        return new Program(builder, folder.resolve("debezium.log"));
    }

    void start() throws IOException, InterruptedException, TimeoutException {
        for (Program broker : brokers.nodes()) {
            broker.start();
        }
        Wait.until("the brokers", brokers::areWhole);
        debezium.start();
        for (Copy copy : copies) {
            copy.program().start();
        }
    }

    void awaitWhole() throws InterruptedException, TimeoutException {
        Wait.until("all replicas to be in sync", brokers::areWhole);
        for (Copy copy : copies) {
            Wait.until(copy.name() + " to be ready", copy::isReady);
        }
    }

    List<Program> programs() {
        List<Program> all = new ArrayList<>(brokers.nodes());
        all.addAll(List.of(debezium, spare.program()));
        copies.forEach(copy -> all.add(copy.program()));
        return all;
    }

    /** Holds the history's database. */
    Disk tableDisk() {
        return tableDisk;
    }

    /** Holds the first copy's data_dir. */
    Disk stateDisk() {
        return stateDisk;
    }

    Database source() {
        return source;
    }

    Database history() {
        return history;
    }

    Brokers brokers() {
        return brokers;
    }

    Program debezium() {
        return debezium;
    }

    List<Copy> copies() {
        return copies;
    }

    /** A third copy, which runs only for a while. */
    Copy spare() {
        return spare;
    }
}
