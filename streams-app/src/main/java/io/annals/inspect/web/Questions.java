package io.annals.inspect.web;

import static java.util.Objects.requireNonNullElse;

import io.annals.inspect.query.ChangedKeys;
import io.annals.inspect.query.KeyVersions;
import io.annals.inspect.query.Period;
import io.annals.inspect.query.QueriedTable;
import io.annals.inspect.query.RowFilter;
import io.annals.inspect.query.RowsAsOf;
import io.annals.inspect.query.TransactionChanges;
import io.annals.inspect.query.When;
import io.annals.schema.Row;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Reads what a request asks of a table. Each listing has the same parameters for its pages, its count and its CSV. */
final class Questions {
    static final String AS_OF = "as_of";
    static final String RECORDED_AT = "recorded_at";

    static final List<String> ROWS = Stream.concat(
                    Stream.of(AS_OF, RECORDED_AT, "q", "sort", "order"),
                    RowFilter.TESTS.stream().map(test -> test + "."))
            .toList();
    static final List<String> CHANGES = List.of("from", "to", RECORDED_AT, "kind", "column");
    static final List<String> VERSIONS = List.of("key", AS_OF, RECORDED_AT);
    static final List<String> TRANSACTION = List.of("committed_at", "source_tx_id");

    private static final List<String> KINDS = Stream.of(Period.Kind.values())
            .map(kind -> kind.name().toLowerCase(Locale.ROOT))
            .toList();

    private final QueryParameters query;
    /** The same throughout a request. */
    private final Instant now = When.now();

    Questions(QueryParameters query) {
        this.query = query;
    }

    QueryParameters query() {
        return query;
    }

    Instant asOf() {
        return timeOrNow(AS_OF);
    }

    private Instant timeOrNow(String name) {
        return "now".equalsIgnoreCase(query.text(name)) ? now : requireNonNullElse(query.time(name), now);
    }

    RowsAsOf rows(QueriedTable table) {
        return new RowsAsOf(
                table,
                asOf(),
                query.time(RECORDED_AT),
                new RowFilter(
                        StringUtils.stripToNull(query.text("q")),
                        query.dotted(),
                        query.text("sort"),
                        "desc".equals(query.oneOf("order", List.of("asc", "desc")))));
    }

    Period period() {
        query.required("from");
        return new Period(timeOrNow("from"), timeOrNow("to"), query.time(RECORDED_AT));
    }

    ChangedKeys changes(QueriedTable table) {
        String kind = query.oneOf("kind", KINDS);
        return new ChangedKeys(
                table,
                period(),
                new ChangedKeys.Filter(
                        kind == null ? null : Period.Kind.valueOf(kind.toUpperCase(Locale.ROOT)),
                        query.text("column")));
    }

    KeyVersions versions(QueriedTable table) throws SQLException {
        String key = query.required("key");
        Optional<Row> found = key.equals(key.strip()) ? Optional.empty() : KeyVersions.find(table, key);
        return new KeyVersions(
                table, found.orElseGet(() -> table.readKey(key)), query.time(AS_OF), query.time(RECORDED_AT));
    }

    TransactionChanges transaction(QueriedTable table) {
        return new TransactionChanges(table, query.requiredTime("committed_at"), query.text("source_tx_id"));
    }
}
