package io.annals.benchmarks.faults;

import io.annals.benchmarks.Copy;
import io.annals.benchmarks.Figures;
import io.annals.benchmarks.Owned;
import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Wait;
import io.annals.embedded.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.io.file.PathUtils;

/** One {@code annals run} with capture, the embedded broker and a lake, all on a disk whose power can be cut. */
final class SingleRig extends Rig {
    private final VolatileDisk disk;
    private final List<Model> models;
    private final Copy run;
    private final Path config;
    private final Lake lake;
    private int slots;

    private SingleRig(
            Owned owned, Path folder, Source source, long changes, List<Model> models, Function<Link, String> settings)
            throws Exception {
        super(owned, folder, source, changes);
        this.models = models;
        disk = owned.add(new VolatileDisk(folder));
        lake = new Lake(disk.folder().resolve("lake"));
        run = Copy.of(
                folder,
                "annals",
                disk.folder().resolve("data"),
                "name: faults\nstate_memory: 16MB\n" + lake.settings() + postgres(toHistory.port())
                        + settings.apply(toSource),
                JAVA_OPTIONS);
        config = folder.resolve("annals.yml");
        withDriver(own(run.program()).command());

        offer(Fault.KILL_COPY, random -> kill(run.program(), random));
        offer(Fault.FREEZE_COPY, random -> run.program().freeze(FREEZE));
        offer(Fault.DELETE_STATE, random -> {
            run.program().kill();
            PathUtils.deleteDirectory(run.dataDir().resolve("state"));
            run.program().start();
        });
        offer(Fault.POWER_LOSS, disk.refusal(), random -> {
            disk.losePower(run.program());
            run.program().start();
        });
        offer(Fault.MIGRATE, random -> Progress.say(accounts.migrate()));
        offer(Fault.PRUNE, operator::prune);
        offer(Fault.RECONCILE, random -> operator.execute(random, "reconcile", "accounts"));
        offer(Fault.RECOVER, random -> {
            run.program().kill();
            PathUtils.deleteDirectory(run.dataDir());
            operator.execute(random, "recover");
            run.program().start();
        });
    }

    /** A plain history on one partition, and one from extracts. */
    static SingleRig onPostgres(Owned owned, Path folder, long changes) throws Exception {
        PostgresSource source = owned.add(new PostgresSource());
        SingleRig rig = new SingleRig(
                owned,
                folder,
                source,
                changes,
                List.of(Model.PLAIN, Model.EXTRACT),
                link -> """
                capture:
                  connector.class: io.debezium.connector.postgresql.PostgresConnector
                  topic.prefix: bank
                  slot.name: slot_0
                  database.hostname: %s
                  database.port: %d
                  database.dbname: postgres
                  database.user: postgres
                  database.password: '%s'
                histories:
                """.formatted(Loopback.HOST, link.port(), source.password())
                        + Model.PLAIN.entry("topic: " + CHANGES)
                        + Model.EXTRACT.entry(
                                "extract: {url: '%s', user: postgres, password: '%s', every: 5s, query: '%s'}"
                                        .formatted(Database.url(link.port()), source.password(), Model.QUERY)));
        rig.offer(Fault.FAIL_OVER_AND_LOSE_SLOT, random -> rig.failOverAndLoseSlot());
        return rig;
    }

    /** A plain history and one with sql, on two partitions. */
    static SingleRig onMySql(Owned owned, Path folder, long changes) throws Exception {
        MySqlSource source = owned.add(new MySqlSource(folder));
        source.start();
        String topic = "topic: bank." + MySqlSource.DATABASE + ".accounts";
        SingleRig rig = new SingleRig(
                owned,
                folder,
                source,
                changes,
                List.of(Model.PLAIN, Model.FILTERED),
                link -> """
                capture:
                  connector.class: io.debezium.connector.mysql.MySqlConnector
                  topic.prefix: bank
                  topic.creation.default.partitions: 2
                  database.hostname: %s
                  database.port: %d
                  database.user: %s
                  database.password: '%s'
                histories:
                """.formatted(Loopback.HOST, link.port(), MySqlSource.USER, source.password())
                        + Model.PLAIN.entry(topic)
                        + Model.FILTERED.entry(topic));
        rig.offer(Fault.FAIL_OVER, random -> rig.accounts.failOver());
        return rig;
    }

    /** The remedy is the one that the message names. */
    private void failOverAndLoseSlot() throws Exception {
        run.program().excuse();
        accounts.failOver();
        awaitStop(List.of(run));
        Files.writeString(config, Files.readString(config).replace("slot_" + slots, "slot_" + ++slots));
        run.program().start();
    }

    @Override
    List<Model> models() {
        return models;
    }

    @Override
    boolean mayRepeat() {
        return source instanceof MySqlSource;
    }

    /** A command needs the broker, and so the process that has it. */
    @Override
    Set<Fault.Part> parts(Fault fault) {
        Set<Fault.Part> parts = EnumSet.copyOf(fault.parts());
        if (parts.contains(Fault.Part.COMMANDS)) {
            parts.add(Fault.Part.COPIES);
        }
        // A rename in a gap of a binary log needs a person's renamed_cols, so it must not meet a recover.
        if (fault == Fault.MIGRATE && source instanceof MySqlSource) {
            parts.add(Fault.Part.COMMANDS);
        }
        return parts;
    }

    @Override
    Optional<Lake> lake() {
        return Optional.of(lake);
    }

    @Override
    void start() throws IOException {
        run.program().start();
    }

    @Override
    void awaitWhole() throws Exception {
        Wait.until("annals run to be ready", run::isReady);
    }

    @Override
    Topics topics() throws IOException {
        return new Topics(Loopback.HOST + ":"
                + Files.readString(run.dataDir().resolve("kafka/port")).strip());
    }

    @Override
    void describe(Figures figures) throws IOException {
        super.describe(figures);
        figures.count("power_losses_that_took_an_unsynced_write", disk.canariesLost());
    }
}
