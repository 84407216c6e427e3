package io.annals.engine.amend;

import static io.annals.testing.Events.delete;
import static io.annals.testing.Events.insert;
import static io.annals.testing.Events.keyed;
import static io.annals.testing.Events.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.annals.deployment.source.Following;
import io.annals.engine.amend.kinds.Reconcile;
import io.annals.engine.amend.kinds.SourceComparison;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.Range;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Key;
import io.annals.memory.MemoryTarget;
import io.annals.run.MemoryDeployment;
import io.annals.schema.Row;
import io.annals.schema.table.TableRow;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of amendment, from the records in Kafka to the rows. Adopting needs dbt's table, so it is in AdoptIT. */
class AmendmentsTest {
    private static final String COLUMNS = "id plan valid_from valid_to is_deleted";
    private static final List<String> AT_FIRST =
            List.of("1 a 10 20 false", "1 b 20 - false", "2 a 10 30 false", "2 a 30 - true", "3 a 10 - false");

    @AutoClose
    private final MemoryDeployment app = new MemoryDeployment(1, "");

    @TempDir
    private Path folder;

    @BeforeEach
    void runThreeKeys() {

        for (int id = 1; id <= 3; id++) {
            send(id, insert(10, row(id, "a")));
        }
        send(1, update(20, row(1, "b")));
        send(2, delete(30, "{'id':2}"));
        app.caughtUp();
    }

    private static String row(int id, String plan) {
        return "{'id':" + id + ",'plan':'" + plan + "'}";
    }

    private void send(int id, String change) {
        app.send("{'id':" + id + "}", change);
    }

    private Report replay() throws Exception {
        return app.amendments(true).replay(Range.ALL, null, null);
    }

    private Report backfill(String... lines) throws Exception {
        return app.amendments(true)
                .backfill(List.of(Files.write(folder.resolve("older.jsonl"), List.of(lines))
                        .toString()));
    }

    /** Reconciles with a source that has only these plans, by id, at second 40. */
    private Report reconcile(Map<Integer, String> plans, double maxFraction) throws Exception {
        MemoryTarget table = new MemoryTarget();
        app.load(table);
        SourceComparison source = (services, history, scratch, layout, each) -> {
            for (long id = 1; id <= 4; id++) {
                String plan = plans.get((int) id);
                Row row = new Row(layout, new Object[] {id, plan});
                Optional<TableRow> live = table.rows().stream()
                        .filter(version -> version.isOpen() && Key.of(row).equals(Key.of(version.row())))
                        .filter(version -> Boolean.FALSE.equals(version.row().value("is_deleted")))
                        .findAny();
                if (!Objects.equals(
                        plan, live.map(version -> version.row().value("plan")).orElse(null))) {
                    each.accept(new SourceComparison.Discrepancy(
                            Key.of(row),
                            Instant.ofEpochSecond(40),
                            live.map(TableRow::versionId).orElse(null),
                            plan == null ? null : row,
                            List.of(),
                            List.of()));
                }
            }
            return new SourceComparison.Summary(List.of(), true);
        };
        try (Workspace workspace =
                new Workspace(app.services(), Following.read(app.services(), app.history()), "reconcile")) {
            Reconcile reconcile = new Reconcile(workspace, source, new Reconcile.Limit(maxFraction, 0), true);
            reconcile.read();
            try (Amendment amendment = new Amendment(workspace, "reconcile", reconcile, true)) {
                return amendment.execute();
            }
        }
    }

    @Test
    void aReplayWithTheSameSettingsChangesNothing() throws Exception {
        assertThat(replay().summary()).isEqualTo("0 rows added, 0 changed, 0 removed, 5 unchanged");
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void aReplayAppliesNewSettingsToRowsAndState() throws Exception {
        app.history("hard_deletes: ignore");

        assertThat(replay().summary()).isEqualTo("0 rows added, 1 changed, 1 removed, 3 unchanged");
        send(2, update(40, row(2, "c")));
        app.caughtUp();

        assertThat(app.rows(COLUMNS))
                .containsExactly(
                        "1 a 10 20 false", "1 b 20 - false", "2 a 10 40 false", "2 c 40 - false", "3 a 10 - false");
    }

    @Test
    void aPlanWritesNothing() throws Exception {
        app.history("hard_deletes: ignore");

        Report plan = app.amendments(false).replay(Range.ALL, null, null);

        assertThat(plan.summary()).isEqualTo("0 rows added, 1 changed, 1 removed, 3 unchanged");
        assertThat(plan.isPublished()).isFalse();
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void aReplayKeepsTheVersionsWhoseChangesHaveExpired() throws Exception {
        app.kafka.expire("in", 0, 4);

        assertThat(replay().lines()).anyMatch(line -> line.endsWith("are carried over: 4"));
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void anAcceptedGapLetsTheHistoryGoOnAfterLostInput() throws Exception {
        send(1, update(40, row(1, "lost")));
        send(1, update(50, row(1, "c")));
        app.kafka.expire("in", 0, 6);
        assertThat(app.catchUp()).isEqualTo(1);

        app.amendments(true).replay(new Range(null, null, true, false), null, null);
        app.caughtUp();

        assertThat(app.rows(COLUMNS))
                .contains("1 b 20 50 false", "1 c 50 - false")
                .hasSize(6);
    }

    @Test
    void aFencedAmendmentChangesNothingAndSaysSo() throws Exception {
        app.history("hard_deletes: ignore");
        app.kafka.beforeCommit = app.kafka::fenceAll;
        Amendments amendments = app.amendments(true);

        Throwable failure = catchThrowable(() -> amendments.replay(Range.ALL, null, null));

        assertThat(amendments.explain(failure))
                .hasMessageContaining("nothing was changed, because another process ended the pause");
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void aBackfillAddsWhatCameBeforeAndPassesOverTheRest() throws Exception {
        Report report = backfill(
                keyed("{'id':1}", insert(5, row(1, "old"))),
                keyed("{'id':1}", update(15, row(1, "covered"))),
                keyed("{'id':4}", insert(5, row(4, "old"))),
                keyed("{'id':4}", delete(6, "{'id':4}")));

        assertThat(report.lines()).anyMatch(line -> line.endsWith("are passed over: 1"));
        assertThat(app.rows(COLUMNS))
                .containsAll(AT_FIRST)
                .contains("1 old 5 10 false", "4 old 5 6 false", "4 old 6 - true")
                .hasSize(8);
    }

    @Test
    void aBackfillAndAReplayThatLeaveTheOpenVersionAloneWriteNoState() throws Exception {
        String changelog = app.services().names(app.history()).keysChangelog();
        int before = app.kafka.records(changelog, 0, 0).size();

        backfill(keyed("{'id':3}", insert(5, row(3, "old"))));
        assertThat(app.kafka.records(changelog, 0, 0)).hasSize(before);
        replay();

        assertThat(app.kafka.records(changelog, 0, 0)).hasSize(before);
        assertThat(app.rows(COLUMNS)).contains("3 old 5 10 false");
    }

    @Test
    void oneBadChangeRefusesAWholeBackfill() {
        assertThatThrownBy(() ->
                        backfill(keyed("{'id':1}", insert(5, row(1, "old"))), keyed("{'id':1}", "{\"op\":\"x\"}")))
                .hasMessageContaining("1 of the changes cannot be read");
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void anErasedKeyStaysErasedThroughAReplayAndReturnsOnlyWithANewChange() throws Exception {
        app.amendments(true).erase(List.of("1"));
        replay();
        assertThat(app.rows("id")).containsExactly("2", "2", "3");

        send(1, update(40, row(1, "c")));
        app.caughtUp();
        assertThat(app.rows(COLUMNS)).contains("1 c 40 - false").hasSize(4);
    }

    @Test
    void erasingAKeyThatTheHistoryLacksIsRefused() {
        assertThatThrownBy(() -> app.amendments(true).erase(List.of("1", "9")))
                .hasMessageContaining("has nothing of the key");
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }

    @Test
    void reconcileCorrectsOpensAndClosesAndAReplayKeepsThat() throws Exception {
        reconcile(Map.of(1, "c", 4, "a"), 1);
        List<String> corrected = app.rows(COLUMNS);

        assertThat(corrected)
                .contains("1 b 20 40 false", "1 c 40 - false", "3 a 10 40 false", "3 a 40 - true", "4 a 40 - false")
                .hasSize(8);
        replay();
        assertThat(app.rows(COLUMNS)).isEqualTo(corrected);
    }

    @Test
    void reconcileRefusesToCloseMoreThanItsFraction() {
        assertThatThrownBy(() -> reconcile(Map.of(1, "b"), 0.4))
                .hasMessageContaining("the source lacks 1 of the 2 live keys");
        assertThat(app.rows(COLUMNS)).isEqualTo(AT_FIRST);
    }
}
