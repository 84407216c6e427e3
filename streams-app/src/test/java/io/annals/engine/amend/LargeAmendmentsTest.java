package io.annals.engine.amend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.annals.deployment.source.Following;
import io.annals.engine.amend.kinds.AmendmentKind;
import io.annals.engine.amend.kinds.Effects;
import io.annals.engine.amend.kinds.KeptVersions;
import io.annals.engine.amend.kinds.Replay;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Range;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Key;
import io.annals.history.rebuild.KeyRecord;
import io.annals.input.debezium.Formats;
import io.annals.memory.MemoryTarget;
import io.annals.run.MemoryDeployment;
import io.annals.testing.Events;
import io.annals.testing.RandomChanges;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A replay of more keys than one thread takes at a time, and of more records than one transaction may have. */
class LargeAmendmentsTest {
    private static final String COLUMNS = "id plan valid_from valid_to is_deleted version_id";
    private static final String BEFORE = "hard_deletes: invalidate";
    private static final String AFTER = "hard_deletes: new_record";
    private static final String JOURNAL = "annals.t-amend-journal";
    private static final List<RandomChanges.Change> CHANGES = RandomChanges.generate(3, 700, 2600);
    private static final List<RandomChanges.Change> FIRST = CHANGES.subList(0, CHANGES.size() - 60);
    private static final List<RandomChanges.Change> LATER = CHANGES.subList(FIRST.size(), CHANGES.size());
    private static final List<String> AMENDED = freshRun(FIRST);

    @AutoClose
    private final MemoryDeployment app = new MemoryDeployment(2, BEFORE);

    private final MemoryTarget table = new MemoryTarget();

    private static void send(MemoryDeployment to, List<RandomChanges.Change> changes) {
        changes.forEach(change -> to.send(change.key(), change.values().toArray(String[]::new)));
    }

    private static List<String> freshRun(List<RandomChanges.Change> changes) {
        try (MemoryDeployment fresh = new MemoryDeployment(2, AFTER)) {
            send(fresh, changes);
            fresh.caughtUp();
            return fresh.rows(COLUMNS);
        }
    }

    private List<String> rows() {
        app.load(table);
        return MemoryDeployment.rows(table, COLUMNS);
    }

    @BeforeEach
    void runWithTheFormerSettings() {
        send(app, FIRST);
        app.caughtUp();
        app.history(AFTER);
    }

    /** Counts how often each key is decided. */
    private record Counting(AmendmentKind kind, Map<Key, Integer> times) implements AmendmentKind {
        @Override
        public void read() throws IOException, SQLException {
            kind.read();
        }

        @Override
        public Decision decide(KeyData data, KeyRecord before, Report report) {
            times.merge(data.key(), 1, Integer::sum);
            return kind.decide(data, before, report);
        }

        @Override
        public Object basis() {
            return kind.basis();
        }

        @Override
        public Effects conclude(Report report) {
            return kind.conclude(report);
        }
    }

    /** Plans a replay, lets the history take these records, and then acts. Returns how often each key was decided. */
    private Map<Key, Integer> replayAround(Runnable send) throws Exception {
        try (Workspace workspace =
                new Workspace(app.services(), Following.read(app.services(), app.history()), "late")) {
            Counting replay = new Counting(
                    new Replay(workspace, Formats.FILES, Range.ALL, KeptVersions.OWN), new ConcurrentHashMap<>());
            try (Amendment amendment = new Amendment(workspace, "replay", replay, true)) {
                replay.read();
                amendment.plan().pass();
                send.run();
                app.history(BEFORE);
                app.caughtUp();
                app.history(AFTER);
                Report wanted = app.amendments(false).replay(Range.ALL, null, null);

                assertThat(amendment.execute().lines()).isEqualTo(wanted.lines());
                return replay.times();
            }
        }
    }

    @Test
    void onlyTheKeysThatChangeAfterThePlanAreDecidedAgain() throws Exception {
        Map<Key, Integer> times = replayAround(() -> send(app, LATER));

        assertThat(rows()).isEqualTo(freshRun(CHANGES));
        times.keySet()
                .removeAll(LATER.stream()
                        .map(change -> Key.of(Integer.toString(change.id())))
                        .toList());
        assertThat(times.values()).hasSizeGreaterThan(500).containsOnly(1);
        assertThat(app.amendments(false).replay(Range.ALL, null, null).changesKeys())
                .isFalse();
    }

    @Test
    void aNewColumnAfterThePlanHasEveryKeyDecidedAgain() throws Exception {
        Map<Key, Integer> times = replayAround(
                () -> app.send("{'id':-1}", Events.insert(1_800_000_000, "{'id':-1,'plan':'a','more':1}")));

        assertThat(rows()).containsAll(AMENDED).hasSize(AMENDED.size() + 1);
        times.remove(Key.of("-1"));
        assertThat(times.values()).containsOnly(2);
    }

    /** Cuts a replay off at the first commit that passes the test, and returns what it says. */
    private String cutOff(BooleanSupplier isDue) {
        app.kafka.longestTransaction = 250;
        app.kafka.beforeCommit = () -> {
            if (isDue.getAsBoolean()) {
                app.kafka.fenceAll();
            }
        };
        Amendments amendments = app.amendments(true);
        Throwable failure = catchThrowable(() -> amendments.replay(Range.ALL, null, null));
        app.kafka.beforeCommit = () -> {};
        return amendments.explain(failure).getMessage();
    }

    private boolean isDecided() {
        return app.services().control().current(app.history().id()).unfinished() != null;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void runFinishesOneThatIsCutOffHalfWayAndTheTableShowsNoneOfItBefore(int commit) {
        List<String> before = rows();
        AtomicInteger commits = new AtomicInteger();

        assertThat(cutOff(() -> isDecided() && commits.incrementAndGet() == commit))
                .contains("is amended, but", "annals run finishes");
        assertThat(rows()).isEqualTo(before);
        app.caughtUp();

        assertThat(app.said()).contains("finishing annals replay");
        assertThat(rows()).isEqualTo(AMENDED).isNotEqualTo(before);
        assertThat(app.kafka.has(JOURNAL)).isFalse();
    }

    @Test
    void oneThatIsCutOffWhileItWritesItsJournalHasChangedNothing() throws Exception {
        List<String> before = rows();
        AtomicInteger commits = new AtomicInteger();

        assertThat(cutOff(() -> commits.incrementAndGet() == 2)).contains("nothing was changed");
        app.history(BEFORE);
        app.caughtUp();
        assertThat(rows()).isEqualTo(before);

        app.history(AFTER);
        app.amendments(true).replay(Range.ALL, null, null);
        assertThat(rows()).isEqualTo(AMENDED);
        assertThat(app.kafka.has(JOURNAL)).isFalse();
    }

    @Test
    void aHistoryStopsIfTheJournalOfItsUnfinishedAmendmentIsLost() {
        cutOff(this::isDecided);
        app.kafka.create(JOURNAL, 1);

        assertThat(app.catchUp()).isOne();
        assertThat(app.said()).contains("the rest of it has gone from " + JOURNAL, "annals recover t");
    }
}
