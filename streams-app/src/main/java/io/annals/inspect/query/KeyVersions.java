package io.annals.inspect.query;

import static java.util.Objects.requireNonNullElse;

import io.annals.base.Problem;
import io.annals.history.model.Key;
import io.annals.input.KeySpelling;
import io.annals.schema.Row;
import io.annals.schema.Times;
import io.annals.schema.table.MetaColumn;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A key's versions, newest first. With {@code asOf}, only those that had started by then. */
public final class KeyVersions extends Listing<KeyVersion> {
    private static final Pattern CURSOR = Pattern.compile("(.+),(\\d{1,9})");
    private static final int HIGHEST_SEQ = 999_999_999;
    private static final int MAX_REVISIONS = 50;
    /** How many newer versions a page has above the one that it is opened at. */
    private static final int ABOVE = 3;

    /** A version, whose row's other columns are still unread. */
    private record Fetched(String cursor, StoredVersion version, ResultRow rest) {}

    private final QueriedTable table;
    private final Row key;
    private final @Nullable Instant asOf;
    private final @Nullable Instant recordedAt;
    private final Order order;

    public KeyVersions(QueriedTable table, Row key, @Nullable Instant asOf, @Nullable Instant recordedAt) {
        this.table = table;
        this.key = key;
        this.asOf = asOf;
        this.recordedAt = recordedAt;
        order = new Order(
                List.of(
                        new Order.Term(table.meta("t", MetaColumn.VALID_FROM), "timestamptz"),
                        new Order.Term(table.meta("t", MetaColumn.VERSION_SEQ), "integer")),
                true,
                false,
                KeyVersions::readCursor,
                row -> Times.iso(row.time()) + "," + row.number());
    }

    private static List<@Nullable Object> readCursor(String text) {
        Matcher cursor = CURSOR.matcher(text);
        if (!cursor.matches()) {
            throw Order.unfit(text);
        }
        return Arrays.asList(When.read("after", cursor.group(1)), cursor.group(2));
    }

    /** Returns the key that has versions and that the text spells, as it is or without the spaces around it. */
    public static Optional<Row> find(QueriedTable table, String text) throws SQLException {
        for (String spelling : List.of(text, text.strip())) {
            try {
                Row key = table.readKey(spelling);
                if (new KeyVersions(table, key, null, null).exist()) {
                    return Optional.of(key);
                }
            } catch (Problem noKey) {
                // It may be one without the spaces.
            }
        }
        return Optional.empty();
    }

    boolean exist() throws SQLException {
        return select("true", Order.Stretch.after(null, 1)).count() > 0;
    }

    @Override
    Order order() {
        return order;
    }

    @Override
    Select select(String columns, Order.Stretch stretch) {
        Select select = ofKey(columns);
        table.addBelieved(select, recordedAt);
        if (asOf != null) {
            select.add(" AND " + table.meta("t", MetaColumn.VALID_FROM) + " <= ?::timestamptz", asOf);
        }
        order.addBound(select, stretch);
        order.addLimit(select, stretch);
        return select;
    }

    @Override
    public void each(@Nullable String after, long limit, BiConsumer<KeyVersion, String> reader) throws SQLException {
        String rest = table.meta(
                "t",
                MetaColumn.VERSION_SEQ,
                MetaColumn.COMMITTED_AT,
                MetaColumn.SOURCE_POSITION,
                MetaColumn.KAFKA_PARTITION,
                MetaColumn.KAFKA_OFFSET,
                MetaColumn.SOURCE_TX_ID,
                MetaColumn.RECORDED_FROM,
                MetaColumn.RECORDED_TO,
                MetaColumn.UNKNOWN_COLUMNS);
        Instant moment = requireNonNullElse(asOf, When.now());
        Deque<Fetched> later = new ArrayDeque<>(1);
        long[] count = {0};
        // One more than the limit, to compare the oldest listed version with.
        select(
                        order.columns() + ", " + StoredVersion.columns(table, "t") + ", " + rest,
                        Order.Stretch.after(after, limit + 1))
                .each(row -> {
                    Fetched fetched = new Fetched(order.spell().apply(row), StoredVersion.read(table, row), row);
                    if (!later.isEmpty()) {
                        Fetched own = later.pop();
                        reader.accept(version(own, fetched.version, moment), own.cursor);
                    }
                    if (++count[0] <= limit) {
                        later.push(fetched);
                    }
                });
        for (Fetched first : later) {
            reader.accept(version(first, null, moment), first.cursor);
        }
    }

    private Select ofKey(String columns) {
        Select select =
                table.select().add("SELECT " + columns + " FROM " + table.name().sql() + " t WHERE true");
        table.addKeyCondition(select, key);
        return select;
    }

    /** The earlier version is null for the key's first. */
    private KeyVersion version(Fetched fetched, @Nullable StoredVersion earlier, Instant moment) throws SQLException {
        StoredVersion own = fetched.version;
        ResultRow row = fetched.rest;
        return new KeyVersion(
                own.id(),
                own.eventAfter(earlier),
                own.validFrom(),
                own.validTo(),
                row.number(),
                own.deleted(),
                own.isInForce(moment),
                own.gapAfter(earlier),
                own.operation(),
                row.timeOrNull(),
                row.textOrNull(),
                row.numberOrNull(),
                row.numberOrNull(),
                row.textOrNull(),
                row.timeOrNull(),
                row.timeOrNull(),
                row.array(),
                own.values(),
                earlier == null ? List.of() : ColumnDifference.between(table, table.fields(), earlier, own));
    }

    /** Returns the page that has the version of a moment near its top, or the first page if that has it. */
    public Place around(Instant moment, int limit) throws SQLException {
        String cursor = Times.iso(moment) + "," + HIGHEST_SEQ;
        return goBack(cursor, limit - 1) == null
                ? Place.FIRST
                : new Place(goBack(cursor, Math.min(ABOVE, limit - 1)), null, false);
    }

    /** The latest times at which a bitemporal history recorded a version of the key. */
    private List<Instant> revisions() throws SQLException {
        return !table.isBitemporal()
                ? List.of()
                : ofKey("DISTINCT " + table.meta("t", MetaColumn.RECORDED_FROM))
                        .add(" ORDER BY 1 DESC LIMIT " + MAX_REVISIONS)
                        .list(ResultRow::time);
    }

    public KeyTimeline timeline(Place place, int limit) throws SQLException {
        Page<KeyVersion> page = page(place, limit);
        Incidents incidents = new Incidents(table.connection(), table.name());
        Optional<StatusRow> status = StatusRow.read(table.connection(), table.name());
        List<Incidents.Entry> touching = new ArrayList<>();
        for (Incidents.Entry incident : incidents.touching(Key.of(key))) {
            touching.add(placed(incident));
        }
        return new KeyTimeline(
                table.name().name(),
                KeySpelling.spell(key),
                asOf,
                recordedAt,
                status.map(StatusRow::completeThrough).orElse(null),
                table.fields(),
                page.items(),
                page.next(),
                revisions(),
                touching,
                incidents.countTouching(Key.of(key)),
                incidents.countWithoutKey(),
                page.previous());
    }

    /** A dead letter goes before the version of any later change, which updated_at may have dated earlier than its commit. */
    private Incidents.Entry placed(Incidents.Entry incident) throws SQLException {
        if (incident.key() == null
                || incident.kafkaPartition() == null
                || incident.kafkaOffset() == null
                || table.layout().byValidTime()) {
            return incident;
        }
        return ofKey("min(" + table.meta("t", MetaColumn.VALID_FROM) + ") - interval '1 microsecond'")
                .add(" AND " + table.meta("t", MetaColumn.KAFKA_PARTITION) + " = ?::integer", incident.kafkaPartition())
                .add(" AND " + table.meta("t", MetaColumn.KAFKA_OFFSET) + " > ?::bigint", incident.kafkaOffset())
                // A topic that was made again has the same offsets for older changes.
                .add(
                        " AND " + table.meta("t", MetaColumn.COMMITTED_AT) + " >= ?::timestamptz",
                        requireNonNullElse(incident.sourceFrom(), Instant.MIN))
                .list(row -> Optional.ofNullable(row.timeOrNull()))
                .get(0)
                .filter(incident.placedAt()::isAfter)
                .map(incident::at)
                .orElse(incident);
    }
}
