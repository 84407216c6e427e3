package io.annals.benchmarks;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.file.PathUtils;

/** Causes a fault, lets it last, and removes its cause. Recovering from it is left to the parts. */
final class Saboteur {
    /** Past the transaction's and the session's timeout, and a broker's session of 9 seconds. */
    private static final Duration FREEZE = Rig.TIMEOUT.plusSeconds(4);
    /** Past the writer's lock_timeout. */
    private static final Duration HOLD = Duration.ofSeconds(7);

    private final Rig rig;
    private final Topics topics;

    Saboteur(Rig rig, Topics topics) {
        this.rig = rig;
        this.topics = topics;
    }

    void cause(Fault fault, Random random) throws Exception {
        Copy copy = any(rig.copies(), random);
        Program broker = any(rig.brokers().nodes(), random);
        // Some come back before they are missed, and some after.
        Duration down = Duration.ofMillis(random.nextLong(random.nextBoolean() ? 1000 : Rig.TIMEOUT.toMillis()));
        switch (fault) {
            case KILL_HISTORY_DATABASE -> kill(rig.history(), down);
            case RESTART_HISTORY_DATABASE -> {
                rig.history().stop();
                rig.history().start();
            }
            case RESTORE_HISTORY_DATABASE -> rig.history().restore();
            case LOCK_TABLE -> lockTable();
            case FILL_TABLE_DISK -> fillTableDisk();
            case KILL_COPY -> kill(copy.program(), down);
            case FREEZE_COPY -> copy.program().freeze(FREEZE);
            case DELETE_STATE -> deleteState(copy, random.nextBoolean());
            case ADD_AND_REMOVE_COPY -> addAndRemove(rig.spare());
            case FILL_STATE_DISK -> fillStateDisk(rig.copies().get(0));
            case KILL_BROKER -> kill(broker, down);
            case FREEZE_BROKER -> broker.freeze(FREEZE);
            case KILL_DEBEZIUM -> kill(rig.debezium(), down);
            case FREEZE_DEBEZIUM -> rig.debezium().freeze(FREEZE);
            case KILL_SOURCE -> kill(rig.source(), down);
            case BAD_RECORDS -> topics.sendBadRecords(random);
        }
    }

    private static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static void kill(Program program, Duration down) throws IOException, InterruptedException {
        program.kill();
        Wait.pause(down);
        program.start();
    }

    private static void kill(Database database, Duration down)
            throws IOException, InterruptedException, TimeoutException {
        database.kill();
        Wait.pause(down);
        database.start();
    }

    private void lockTable() throws SQLException, InterruptedException {
        try (Connection connection = rig.history().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("BEGIN; LOCK history.accounts IN ACCESS EXCLUSIVE MODE");
            Wait.pause(HOLD);
        }
    }

    /** PostgreSQL refuses the write, or shuts down if it is its log that cannot grow. */
    private void fillTableDisk() throws IOException, InterruptedException, TimeoutException {
        rig.tableDisk().fill();
        Wait.pause(HOLD);
        rig.tableDisk().free();
        rig.history().start();
    }

    /** Without all of its data_dir, a copy also comes back under another name. */
    private static void deleteState(Copy copy, boolean whole) throws IOException {
        copy.program().kill();
        PathUtils.deleteDirectory(whole ? copy.dataDir() : copy.dataDir().resolve("state"));
        copy.program().start();
    }

    private static void addAndRemove(Copy spare) throws IOException, InterruptedException, TimeoutException {
        spare.program().start();
        Wait.until("the added copy to be ready", spare::isReady);
        Wait.pause(Duration.ofSeconds(2));
        spare.program().terminate();
    }

    /** RocksDB may write nothing for a while, but must when it closes and opens. So the copy does both on the full disk. */
    private void fillStateDisk(Copy copy) throws IOException, InterruptedException, TimeoutException {
        Program program = copy.program();
        program.excuse();
        rig.stateDisk().fill();
        Wait.pause(HOLD);
        program.terminate();
        rig.stateDisk().fill();
        program.start();
        program.excuse();
        Wait.until("the copy to give up or get going", () -> !program.isAlive() || copy.isReady());
        program.kill();
        rig.stateDisk().free();
        program.start();
    }
}
