package io.annals.verify;

import static java.util.Objects.requireNonNullElse;

import io.annals.amend.Site;
import io.annals.config.HistoryConfig;
import io.annals.kafka.Topic;
import io.annals.postgres.TableName;
import io.annals.report.Problem;
import io.annals.schema.TableLayout;
import io.annals.state.Scratch;
import io.annals.topology.HistoryNames;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Runs the checks on one history, which may be running. */
public final class Verification {
    /**
     * The database to compare with.
     *
     * @param table as {@code schema.table}; null for the one that each history's topic is named after
     * @param patience how long the connector and the history may stand still before a difference counts
     */
    public record Against(String url, @Nullable String table, Duration patience) {
        @Override
        public String toString() {
            return "the source";
        }
    }

    private final Site site;
    private final HistoryConfig history;
    private final TableName table;
    private final DataSource database;
    private final Findings findings;

    /** The limit is how many of each fault are listed. */
    public Verification(Site site, HistoryConfig history, int limit) {
        this.site = site;
        this.history = history;
        table = new TableName(history.schema(), history.name());
        database = site.requireDatabase("verify");
        findings = new Findings(history.name(), limit);
    }

    public Findings run(@Nullable Against against) throws IOException, SQLException {
        Topic output = site.cluster()
                .find(history.outputTopic())
                .orElseThrow(() -> Problem.stop(history.name() + ": the topic " + history.outputTopic()
                        + " does not exist, so this history has not run yet"));
        try (Source source = against == null ? null : Source.connect(against.url, System.getenv());
                Scratch scratch = new Scratch(site.config().dataDir(), history.id() + "-verify")) {
            TableName sourceTable = against == null ? table : sourceTable(against);
            List<Source.SourceColumn> columns = source == null ? List.of() : source.columns(sourceTable);
            if (source != null && columns.isEmpty()) {
                throw Problem.usage(history.name() + ": the source has no table " + sourceTable
                        + " that this user can see. Name it with --source-table");
            }
            TableLayout layout = checkTable(output, scratch);
            if (source != null && against != null) {
                if (layout == null) {
                    throw Problem.stop(history.name() + " has no rows in " + table
                            + " yet, so it cannot be compared with the source");
                }
                if (history.byValidTime()) {
                    findings.note(
                            "Only keys were compared with the source: in valid time, its row need not be the last version.");
                }
                new SourceCheck(site, history, scratch, findings, source, sourceTable, columns, layout)
                        .run(
                                database,
                                table,
                                output,
                                new Settling(
                                        site,
                                        new HistoryNames(site.config().name(), history),
                                        output,
                                        against.patience));
            }
        }
        return findings;
    }

    /** Debezium's topics end in the schema, or MySQL's database, and the table. */
    private TableName sourceTable(Against against) {
        List<String> parts = List.of(
                requireNonNullElse(against.table, history.topic()).split("\\.", against.table == null ? -1 : 2));
        if (parts.size() < 2) {
            throw Problem.usage(history.name() + ": name its source's table with --source-table SCHEMA.TABLE");
        }
        return new TableName(parts.get(parts.size() - 2), parts.get(parts.size() - 1));
    }

    private @Nullable TableLayout checkTable(Topic output, Scratch scratch) throws SQLException {
        TopicRows topic = new TopicRows(site, output, scratch);
        // Most of it before the table is locked against changes to its columns.
        topic.catchUp();
        try (TableSnapshot snapshot = new TableSnapshot(database, table, output)) {
            topic.catchUp();
            TableLayout layout = topic.layout(snapshot);
            if (layout != null) {
                Invariants.check(snapshot, table, layout, history.rules(), findings);
            } else if (topic.hasRows() || snapshot.exists()) {
                throw Problem.stop(history.name() + ": "
                        + (snapshot.exists()
                                ? output.name() + " has none of the rows of " + table
                                : table + " does not exist. annals run loads it from " + output.name()));
            }
            topic.check(snapshot, findings);
            if (findings.hasTableOnlyFault()) {
                findings.note("To have the topic's rows again, keep a copy of " + table
                        + " and drop it. annals run then loads it anew.");
            }
            return layout;
        }
    }
}
