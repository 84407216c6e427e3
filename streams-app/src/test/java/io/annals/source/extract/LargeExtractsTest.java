package io.annals.source.extract;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.deployment.source.Doubts;
import io.annals.deployment.source.Following;
import io.annals.input.export.Export;
import io.annals.input.extract.Difference;
import io.annals.run.MemoryDeployment;
import io.annals.testing.Ran;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Extracts with more changes than one transaction may have. */
class LargeExtractsTest {
    private static final String JOURNAL = "annals.t-extract-journal";
    private static final int ROWS = 600;

    @AutoClose
    private final MemoryDeployment app = new MemoryDeployment(1, "");

    @TempDir
    private Path folder;

    @BeforeEach
    void loadTheFirst() throws IOException {
        app.configure("data_dir: " + folder
                + "\nhistories: [{name: t, extract: {max_deletes: 100%}, config: {unique_key: id}}]");
        app.kafka.longestTransaction = 250;
        load(1, ROWS, "a", false);
    }

    private Difference.Counts load(int second, int rows, String value, boolean isDryRun) throws IOException {
        String text = IntStream.range(0, rows).mapToObj(id -> id + "," + value).collect(joining("\n"));
        try (Extractor extractor =
                new Extractor(app.services(), app.history(), new Extractor.Options("load", isDryRun, false))) {
            return extractor.load(new Export(
                    Instant.ofEpochSecond(second), List.of(Ran.write(folder.resolve("rows.csv"), "id,n\n" + text))));
        }
    }

    private Following following() {
        return Following.read(app.services(), app.history());
    }

    /** Cuts an extract that changes every row, and adds one, off at the first commit that passes the test. */
    private void cutOff(BooleanSupplier isDue) {
        app.kafka.beforeCommit = () -> {
            if (isDue.getAsBoolean()) {
                app.kafka.fenceAll();
            }
        };
        assertThatThrownBy(() -> load(2, ROWS + 1, "b", false)).isInstanceOf(ProducerFencedException.class);
        app.kafka.beforeCommit = () -> {};
    }

    private void cutOffWhilePublishing(int commit) {
        AtomicInteger commits = new AtomicInteger();
        cutOff(() -> following().hasPartOfExtract() && commits.incrementAndGet() == commit);
    }

    private List<String> rows() {
        app.caughtUp();
        return app.rows("n operation valid_from");
    }

    @Test
    void theNextExtractKnowsAllRowsOfOneThatWentThroughTheJournal() throws IOException {
        assertThat(load(2, ROWS, "a", false).unchanged()).isEqualTo(ROWS);
        assertThat(rows()).hasSize(ROWS).containsOnly("a R 1");
        assertThat(app.kafka.has(JOURNAL)).isFalse();
        assertThat(app.said()).doesNotContain("not known in full");
    }

    @Test
    void oneThatIsCutOffWhileItWritesItsJournalLeavesNothing() throws IOException {
        AtomicInteger commits = new AtomicInteger();
        cutOff(() -> commits.incrementAndGet() == 2);

        assertThat(app.kafka.has(JOURNAL)).isTrue();
        assertThat(rows()).hasSize(ROWS).containsOnly("a R 1");
        assertThat(load(3, ROWS, "a", false).unchanged()).isEqualTo(ROWS);
        assertThat(app.kafka.has(JOURNAL)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void runFinishesOneThatIsCutOffHalfWayAndItIsInDoubtUntilThen(int commit) throws IOException {
        cutOffWhilePublishing(commit);

        assertThat(Doubts.forPerson(app.services(), following()))
                .singleElement()
                .asString()
                .contains("cut off half-way");
        assertThat(following().extract().orElseThrow().at()).isEqualTo(Instant.ofEpochSecond(1));
        assertThatThrownBy(() -> load(3, ROWS, "a", true)).hasMessageContaining("annals run finishes it");

        assertThat(rows()).hasSize(2 * ROWS + 1).containsOnly("a R 1", "b U 2", "b I 2");
        assertThat(load(3, ROWS + 1, "b", false).unchanged()).isEqualTo(ROWS + 1);
        assertThat(app.kafka.has(JOURNAL)).isFalse();
    }

    @Test
    void afterALostJournalTheHistoryIsInDoubtUntilAnExtractIsHeldAgainstEveryKey() throws IOException {
        cutOffWhilePublishing(2);
        app.kafka.create(JOURNAL, 1);

        assertThat(app.catchUp()).isOne();
        assertThat(app.said())
                .contains("the rest of it has gone from " + JOURNAL)
                .doesNotContain("caught up");

        // These are the rows of the last whole extract, so only the part that followed it makes them changes.
        load(3, ROWS, "a", false);
        assertThat(rows()).hasSize(3 * ROWS + 2).containsOnly("a R 1", "b U 2", "b I 2", "a U 3", "b D 3");
    }
}
