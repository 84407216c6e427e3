package io.annals.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.annals.deployment.source.Mend;
import io.annals.history.order.Moment;
import io.annals.source.catalog.BinlogDdl;
import io.annals.source.catalog.Look;
import io.annals.source.catalog.SeenTable;
import io.annals.source.catalog.ShapeMatch;
import io.annals.source.catalog.SourceTable;
import io.annals.source.catalog.TableVersion;
import io.annals.source.catalog.TrackedTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Follows the migrations of a MySQL or MariaDB source by the DDL in its binary log, which has each at its exact place among the changes. */
final class BinlogWatch implements Watch {
    private static final Pattern QUOTED = Pattern.compile("\"((?:[^\"]|\"\")*)\"");

    private final CaptureSettings settings;
    private final BinlogSource source;
    private final TrackedTables tables;
    private final Ledger ledger;
    private final Set<TrackedTable> misfits = new HashSet<>();
    private final boolean inHurry;
    private @Nullable Details latest;
    private int histories;

    /** @param filled the columns that give old rows a value when they are added */
    private record Details(BinlogSource source, Instant time, long position, Set<String> filled) implements Look {
        @Override
        public long oldestPosition() {
            return BinlogSource.startOfFileBefore(position);
        }

        @Override
        public boolean hasFilled(SeenTable table, SeenTable.Column column) {
            return filled.contains(column.name());
        }

        @Override
        public long bytes(SeenTable table, List<SeenTable.Partition> partitions) throws SQLException {
            return source.statistic("data_length", table.table());
        }

        @Override
        public long rows(SeenTable table) throws SQLException {
            return source.statistic("table_rows", table.table());
        }
    }

    BinlogWatch(Capture capture, BinlogSource source, TrackedTables tables, Ledger ledger) {
        this.source = source;
        this.tables = tables;
        this.ledger = ledger;
        settings = new CaptureSettings(capture.config());
        inHurry = capture.isInHurry();
    }

    /** A look reads the catalog only for the tables that are new. The rest is in the log. */
    @Override
    public Moment look() throws SQLException {
        boolean isFirst = latest == null;
        if (isFirst && tables.present().isEmpty()) {
            tables.awaitMatch(patterns -> patterns.look(source), inHurry);
        }
        Moment moment = source.now();
        latest = new Details(source, moment.time(), moment.position(), Set.of());
        tables.meetPatterns(patterns -> patterns.look(source));
        if (isFirst || histories < settings.config().histories().size()) {
            histories = settings.config().histories().size();
            List<SourceTable> all = source.tables();
            Map<String, SourceTable> chosen = tables.choice().among(all);
            if (tables.present().isEmpty() && !ledger.begun() && ledger.gap().isEmpty()) {
                verifyAll(chosen, all);
            }
            tables.meetConfig(
                    chosen,
                    all.stream().map(settings::topic).collect(toSet()),
                    (table, other) -> table.table().equals(other) || !all.contains(table.table()));
            for (Map.Entry<String, SourceTable> each : chosen.entrySet()) {
                TrackedTable known = tables.find(each.getKey())
                        .filter(table -> !table.isAway() && table.isOf(ledger.generation()))
                        .orElse(null);
                if (known == null) {
                    adopt(each.getKey(), each.getValue());
                }
            }
            for (TrackedTable table : tables.present()) {
                follow(table, table.seen(), table.latest().from(), Set.of());
            }
            tables.meetMissing(all, moment.time());
            tables.store();
        }
        return moment;
    }

    private void verifyAll(Map<String, SourceTable> chosen, List<SourceTable> all) throws SQLException {
        tables.choice().verifyComplete(chosen, all);
        for (Map.Entry<String, SourceTable> each : chosen.entrySet()) {
            List<String> columns = source.read(each.getValue(), "").names();
            tables.choice().readers(each.getKey()).stream()
                    .filter(tables::isNew)
                    .forEach(history -> history.input().verifyOmissions(columns));
        }
    }

    /** Takes a table as the catalog has it now, and knows its columns only by their names. */
    private void adopt(String namedTopic, SourceTable table) throws SQLException {
        SeenTable now = source.read(table, "at " + source.end());
        Optional<TrackedTable> known = tables.find(namedTopic);
        known.ifPresent(old -> old.setDropped(false));
        SeenTable seen = known.map(old -> new BinlogDdl("").apply(old.seen(), table, now.names(), ""))
                .orElse(now);
        tables.follow(namedTopic, seen, new Details(source, latest().time(), source.end(), Set.copyOf(now.names())))
                .setTrouble(null, latest().time());
    }

    private void follow(TrackedTable table, SeenTable now, long position, Set<String> filled) throws SQLException {
        tables.follow(table.namedTopic(), now, new Details(source, latest().time(), position, filled));
        table.setTrouble(tables.absence(table, !table.isDropped()), latest().time());
    }

    @Override
    public void before(boolean hasNewShape) {}

    @Override
    public boolean takes(SourceRecord record) throws SQLException {
        if (!(record.value() instanceof Struct value) || value.schema().field("tableChanges") == null) {
            return false;
        }
        if (!record.sourceOffset().containsKey("snapshot") && value.getString("ddl") != null) {
            for (Struct change : value.<Struct>getArray("tableChanges")) {
                take(change, new BinlogDdl(value.getString("ddl")), position(value.getStruct("source")));
            }
        }
        return !Boolean.parseBoolean(settings.given().get("include.schema.changes"));
    }

    /** Applies what a statement did to one table. After a restart it may come again, and then does nothing. */
    private void take(Struct change, BinlogDdl ddl, long position) throws SQLException {
        // The id has the database and the name.
        List<String> id = QUOTED.matcher(change.getString("id"))
                .results()
                .map(part -> part.group(1).replace("\"\"", "\""))
                .toList();
        SourceTable after = new SourceTable(id.get(0), id.get(1));
        String type = change.getString("type");
        SourceTable before = type.equals("ALTER") ? nameBefore(after, ddl) : after;
        List<Struct> columns =
                type.equals("DROP") ? List.of() : change.getStruct("table").getArray("columns");
        List<String> names =
                columns.stream().map(column -> column.getString("name")).toList();
        Set<String> filled = columns.stream()
                .filter(BinlogWatch::fillsRows)
                .map(column -> column.getString("name"))
                .collect(toSet());
        boolean isNew = type.equals("CREATE") || !before.equals(after);
        String identity = "at " + position;
        for (TrackedTable table : tables.present()) {
            SeenTable seen = table.seen();
            boolean isThere = !table.isDropped();
            if (position < table.latest().from()) {
                continue;
            }
            if (isThere
                    && seen.table().equals(before)
                    && !seen.identity().equals(identity)
                    && !type.equals("CREATE")
                    && (isNew || position > table.latest().from())) {
                if (type.equals("ALTER") && ddl.hasLostColumn(seen, names)) {
                    throw BinlogCapture.lostColumns("one statement has swapped names of columns in " + after);
                }
                table.setDropped(type.equals("DROP"));
                follow(table, table.isDropped() ? seen : ddl.apply(seen, after, names, identity), position, filled);
                if (ddl.movesRows() && type.equals("ALTER")) {
                    tables.repairs(table, latest())
                            .compare(
                                    "partitions of " + after + " have been removed or exchanged",
                                    Mend.Removal.WITH_PARTITION,
                                    true);
                }
                tables.store();
            } else if (isNew
                    && settings.topic(after).equals(table.namedTopic())
                    && !(isThere && seen.table().equals(after))) {
                table.setDropped(false);
                follow(table, new BinlogDdl("").apply(seen, after, names, "").withIdentity(identity), position, filled);
                tables.store();
            }
        }
    }

    /** Debezium does not tell a statement's default database. A captured table of the name that has left its own is the one that was moved. */
    private SourceTable nameBefore(SourceTable after, BinlogDdl ddl) throws SQLException {
        List<SourceTable> all = source.tables();
        SourceTable written = ddl.nameBefore(
                after,
                name -> tables.present().stream()
                        .map(TrackedTable::table)
                        .filter(table -> table.name().equals(name) && !all.contains(table))
                        .findAny()
                        .orElse(new SourceTable(after.schema(), name)));
        return source.storesLowerCase()
                ? new SourceTable(
                        written.schema().toLowerCase(Locale.ROOT),
                        written.name().toLowerCase(Locale.ROOT))
                : written;
    }

    private static boolean fillsRows(Struct column) {
        return !column.getBoolean("optional")
                || column.getString("defaultValueExpression") != null
                || column.getBoolean("generated")
                || column.getBoolean("autoIncremented");
    }

    @Override
    public long position(Struct block) {
        return BinlogSource.position(block.getString("file"), block.getInt64("pos"));
    }

    @Override
    public OptionalLong reached(SourceRecord record) {
        return !CaptureSession.isInSnapshot(record)
                        && record.sourceOffset().get("file") instanceof String file
                        && record.sourceOffset().get("pos") instanceof Long offset
                ? OptionalLong.of(BinlogSource.position(file, offset))
                : OptionalLong.empty();
    }

    @Override
    public List<Set<String>> fields(TrackedTable table, List<String> names, long position) {
        TableVersion version = table.versionsAt(position).get(0);
        return names.stream()
                .map(name -> Set.of(version.field(name).orElse(ShapeMatch.UNSEEN)))
                .toList();
    }

    /** The first time, the stream may only be behind. If it has caught up and they still differ, the migration was not logged. */
    @Override
    public void meetOtherColumns(TrackedTable table) throws SQLException {
        if (!misfits.add(table)) {
            misfits.remove(table);
            adopt(table.namedTopic(), table.table());
            tables.store();
        }
    }

    @Override
    public Look latest() {
        return requireNonNull(latest);
    }
}
