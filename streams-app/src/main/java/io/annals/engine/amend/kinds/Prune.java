package io.annals.engine.amend.kinds;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Pruned;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Publication;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.rebuild.KeyRecord;
import io.annals.postgres.Catalog;
import io.annals.postgres.SideTables;
import io.annals.schema.Times;
import io.annals.schema.table.Action;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.lang3.ObjectUtils;

/** Removes the versions that ended before a time, and records the time, so that nothing brings them back. */
public final class Prune implements AmendmentKind {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final Instant asked;

    public Prune(Workspace workspace, Instant before) {
        this.workspace = workspace;
        history = workspace.history();
        asked = before;
    }

    @Override
    public void read() {
        workspace.catchUpInPlace();
        if (workspace.stored().progress().isEmpty()) {
            throw Problem.stop(history.name() + " has not run yet, so there is nothing to prune");
        }
    }

    /** A history's beginning never moves back. */
    private Instant beginning() {
        return ObjectUtils.max(asked, workspace.pruned().before());
    }

    @Override
    public Decision decide(KeyData data, KeyRecord before, Report report) {
        return new Decision(before.prunedBefore(beginning()), workspace.home(data), Integer.MAX_VALUE, Action.PRUNE);
    }

    @Override
    public Effects conclude(Report report) {
        report.note("The history begins at " + Times.iso(beginning())
                + ". The versions that ended before then are gone for good.");
        report.note(history.input().topic() + " keeps their changes until those expire"
                + (history.input().hasOwnTopic() ? ", which keep_changes sets." : "."));
        return new Effects(workspace.binding(), this::record, (plan, publication, done) -> pruneSideTables(done, true));
    }

    private void record(Publication publication) {
        publication.note(workspace
                .services()
                .control()
                .prunedRecord(history.id(), publication.output(), new Pruned(beginning(), Instant.now())));
    }

    /** The table's writer removes the copies of pruned versions. This finds those of versions that the history no longer had. */
    public long pruneSideTables(Report report, boolean remove) throws SQLException {
        DataSource database = workspace.services().database();
        try (Connection connection = database == null ? null : database.getConnection()) {
            if (connection == null || !Catalog.isHistory(connection, history.table())) {
                return 0;
            }
            List<String> ends = Stream.of(MetaColumn.VALID_TO, MetaColumn.RECORDED_TO)
                    .flatMap(column -> Stream.ofNullable(
                            history.output().metaNames().names().get(column)))
                    .toList();
            Map<TableName, Long> counts =
                    new SideTables(connection, history.table()).endedBefore(ends, beginning(), remove);
            counts.forEach(
                    (side, rows) -> report.count("removed_from_" + side.name(), "rows removed from " + side, rows));
            return counts.values().stream().mapToLong(Long::longValue).sum();
        }
    }
}
