package io.annals.inspect.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.config.HistoryConfig;
import io.annals.input.KeySpelling;
import io.annals.inspect.query.Activity;
import io.annals.inspect.query.ChangedKeys;
import io.annals.inspect.query.Field;
import io.annals.inspect.query.Incidents;
import io.annals.inspect.query.KeyTimeline;
import io.annals.inspect.query.KeyVersions;
import io.annals.inspect.query.Listing;
import io.annals.inspect.query.Listing.Page;
import io.annals.inspect.query.QueriedTable;
import io.annals.inspect.query.ReadOnlyDatabase;
import io.annals.inspect.query.RowsAsOf;
import io.annals.inspect.query.TransactionChanges;
import io.annals.inspect.query.Unanswered;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes under /api, which give data. */
record Routes(List<HistoryConfig> histories, ReadOnlyDatabase database, Overview overview, Downloads downloads) {
    private static final Pattern OF_HISTORY = Pattern.compile("/api/histories/([^/]+)/([a-z.]+)");
    private static final List<String> PAGING = List.of("after", "before", "page", "limit");

    /** @param beginsAt when the history's first version starts, if that is why there are no rows */
    record RowsAnswer(
            Instant asOf,
            List<Field> columns,
            List<RowsAsOf.Entry> rows,
            @Nullable String next,
            @Nullable String previous,
            @Nullable Instant beginsAt) {}

    record ChangesAnswer(
            Instant from,
            Instant to,
            List<Field> columns,
            List<ChangedKeys.Entry> changes,
            @Nullable String next,
            @Nullable String previous) {}

    record TransactionAnswer(
            List<TransactionChanges.Entry> changes,
            @Nullable String next,
            @Nullable String previous) {}

    record KeyAnswer(@Nullable String key) {}

    record IncidentsAnswer(long count, List<Incidents.Entry> incidents, boolean recorded) {}

    private interface Answer<T> {
        T of(Questions asked, QueriedTable table) throws SQLException;
    }

    void answer(URI uri, Reply reply) throws IOException {
        if (uri.getRawPath().equals("/api/histories")) {
            reply.json(overview.read(histories));
            return;
        }
        Matcher route = OF_HISTORY.matcher(uri.getRawPath());
        if (!route.matches()) {
            throw noSuchRoute();
        }
        HistoryConfig history = history(URLDecoder.decode(route.group(1).replace("+", "%2B"), UTF_8));
        Request request = new Request(this, history, uri, reply);
        switch (route.group(2)) {
            case "status" -> reply.json(overview.read(List.of(history)));
            case "activity" -> request.json(QueryParameters.NONE, (asked, table) -> Activity.of(table));
            case "incidents" -> reply.json(incidents(history));
            case "key" -> request.json(new QueryParameters(uri, List.of("q")), Routes::key);
            case "rows" -> request.page(Questions.ROWS, Routes::rows);
            case "changes" -> request.page(Questions.CHANGES, Routes::changes);
            case "versions" -> request.page(join(Questions.VERSIONS, List.of("around")), Routes::versions);
            case "transaction" -> request.page(Questions.TRANSACTION, Routes::transaction);
            case "rows.count" -> request.count(Questions.ROWS, Questions::rows);
            case "changes.count" -> request.count(Questions.CHANGES, Questions::changes);
            case "versions.count" -> request.count(Questions.VERSIONS, Questions::versions);
            case "transaction.count" -> request.count(Questions.TRANSACTION, Questions::transaction);
            case "rows.csv" ->
                request.csv("rows", Questions.ROWS, (asked, table) -> Sheet.of(table, asked.rows(table)));
            case "changes.csv" ->
                request.csv("changes", Questions.CHANGES, (asked, table) -> Sheet.of(table, asked.changes(table)));
            case "steps.csv" ->
                request.csv("steps", Questions.CHANGES, (asked, table) -> Sheet.ofSteps(table, asked.changes(table)));
            case "versions.csv" ->
                request.csv("versions", Questions.VERSIONS, (asked, table) -> Sheet.of(table, asked.versions(table)));
            default -> throw noSuchRoute();
        }
    }

    /** Answers one request about a history's table. */
    private record Request(Routes routes, HistoryConfig history, URI uri, Reply reply) {
        void json(QueryParameters query, Answer<Object> answer) throws IOException {
            reply.json(routes.database.read(
                    ReadOnlyDatabase.TIME_LIMIT,
                    connection -> answer.of(
                            new Questions(query),
                            QueriedTable.open(connection, history, QueriedTable.Values.ABRIDGED))));
        }

        void page(List<String> parameters, Answer<Object> answer) throws IOException {
            json(new QueryParameters(uri, join(parameters, PAGING)), answer);
        }

        void count(List<String> parameters, Answer<Listing<?>> listing) throws IOException {
            json(
                    new QueryParameters(uri, join(parameters, List.of("before"))),
                    (asked, table) ->
                            listing.of(asked, table).count(asked.query().text("before")));
        }

        void csv(String view, List<String> parameters, Answer<Sheet<?>> sheet) throws IOException {
            Questions asked = new Questions(new QueryParameters(uri, parameters));
            routes.downloads.send(history, view, table -> sheet.of(asked, table), reply);
        }
    }

    private static List<String> join(List<String> some, List<String> more) {
        return Stream.concat(some.stream(), more.stream()).toList();
    }

    /** Does not open the history's table, since a history whose records were all bad has incidents but no table. */
    private IncidentsAnswer incidents(HistoryConfig history) {
        return database.read(ReadOnlyDatabase.TIME_LIMIT, connection -> {
            Incidents incidents = new Incidents(connection, history.table());
            return new IncidentsAnswer(incidents.count(), incidents.latest(), incidents.areRecorded());
        });
    }

    private static KeyAnswer key(Questions asked, QueriedTable table) throws SQLException {
        return new KeyAnswer(KeyVersions.find(table, asked.query().required("q"))
                .map(KeySpelling::spell)
                .orElse(null));
    }

    private static <T> Page<T> page(Questions asked, Listing<T> listing) throws SQLException {
        return listing.page(asked.query().place(), asked.query().limit());
    }

    private static RowsAnswer rows(Questions asked, QueriedTable table) throws SQLException {
        RowsAsOf rows = asked.rows(table);
        Page<RowsAsOf.Entry> page = page(asked, rows);
        return new RowsAnswer(
                asked.asOf(),
                table.fields(),
                page.items(),
                page.next(),
                page.previous(),
                page.items().isEmpty() ? rows.laterBeginning() : null);
    }

    private static ChangesAnswer changes(Questions asked, QueriedTable table) throws SQLException {
        Page<ChangedKeys.Entry> page = page(asked, asked.changes(table));
        return new ChangesAnswer(
                asked.period().from(), asked.period().to(), table.fields(), page.items(), page.next(), page.previous());
    }

    private static KeyTimeline versions(Questions asked, QueriedTable table) throws SQLException {
        QueryParameters query = asked.query();
        KeyVersions versions = asked.versions(table);
        Instant around = query.time("around");
        return versions.timeline(
                around != null && query.place().equals(Listing.Place.FIRST)
                        ? versions.around(around, query.limit())
                        : query.place(),
                query.limit());
    }

    private static TransactionAnswer transaction(Questions asked, QueriedTable table) throws SQLException {
        Page<TransactionChanges.Entry> page = page(asked, asked.transaction(table));
        return new TransactionAnswer(page.items(), page.next(), page.previous());
    }

    private HistoryConfig history(String name) {
        List<String> names = histories.stream().map(HistoryConfig::name).toList();
        if (!names.contains(name)) {
            throw new Unanswered(404, "no history is named " + name + ". There are: " + String.join(", ", names));
        }
        return histories.get(names.indexOf(name));
    }

    private static Unanswered noSuchRoute() {
        return new Unanswered(
                404,
                "there is no such route. There are /api/histories and, under /api/histories/NAME/:"
                        + " status, activity, incidents, key, rows, changes, versions and transaction. See explorer.md");
    }
}
