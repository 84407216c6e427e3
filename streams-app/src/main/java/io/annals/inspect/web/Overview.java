package io.annals.inspect.web;

import io.annals.config.HistoryConfig;
import io.annals.config.SettingTable;
import io.annals.inspect.query.Incidents;
import io.annals.inspect.query.ReadOnlyDatabase;
import io.annals.inspect.query.StatusRow;
import io.annals.inspect.query.Unanswered;
import io.annals.inspect.query.When;
import io.annals.inspect.status.Vitals;
import io.annals.postgres.Catalog;
import io.annals.postgres.HistoryViews;
import io.annals.postgres.Sql;
import io.annals.schema.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the histories, and how fresh each is. It answers even while the database cannot be read. */
record Overview(String name, Function<HistoryConfig, Vitals> vitals, ReadOnlyDatabase database) {
    /** If there is a problem, it says why the database could not be read, and so why no history has a status. */
    record Answer(String name, Instant now, @Nullable String problem, List<Entry> histories) {}

    /**
     * One history.
     *
     * @param stopReason why it has stopped, if it has
     * @param loaded a number that changes whenever the table does
     */
    record Entry(
            String name,
            @Nullable String description,
            List<String> tags,
            String topic,
            String table,
            boolean bitemporal,
            String state,
            List<String> keyColumns,
            @Nullable StatusRow status,
            long gaps,
            @Nullable String stopReason,
            long loaded) {}

    Answer read(List<HistoryConfig> histories) {
        try {
            return new Answer(
                    name,
                    When.now(),
                    null,
                    database.read(ReadOnlyDatabase.TIME_LIMIT, connection -> entries(connection, histories)));
        } catch (Unanswered unanswered) {
            Stream<Entry> bare = histories.stream().map(history -> entry(history, List.of(), null, 0, 0));
            return new Answer(name, When.now(), unanswered.message(), bare.toList());
        }
    }

    private List<Entry> entries(Connection connection, List<HistoryConfig> histories) throws SQLException {
        List<Entry> entries = new ArrayList<>();
        for (HistoryConfig history : histories) {
            TableName table = history.table();
            boolean exists = Catalog.isHistory(connection, table);
            String loaded = "SELECT sum(next_offset) FROM " + table.offsets().sql() + " WHERE table_name = ?";
            entries.add(entry(
                    history,
                    exists ? HistoryViews.keyColumns(connection, table) : List.of(),
                    StatusRow.read(connection, table).orElse(null),
                    new Incidents(connection, table).countGaps(),
                    exists
                            ? Long.parseLong(
                                    Sql.texts(connection, loaded, table.name()).get(0))
                            : 0));
        }
        return entries;
    }

    private Entry entry(
            HistoryConfig history, List<String> keyColumns, @Nullable StatusRow status, long gaps, long loaded) {
        Vitals own = vitals.apply(history);
        return new Entry(
                history.name(),
                history.values().find(SettingTable.DESCRIPTION),
                history.values().get(SettingTable.TAGS),
                history.input().topic(),
                history.table().toString(),
                history.rules().bitemporal(),
                own.state().label(),
                keyColumns,
                status,
                gaps,
                own.stopReason(),
                loaded);
    }
}
