package io.annals.inspect.query;

import io.annals.history.model.Key;
import io.annals.input.KeySpelling;
import io.annals.postgres.Catalog;
import io.annals.postgres.HistoryViews;
import io.annals.schema.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A history's rows in {@code annals_incidents}. There are none until {@code run} has made that table. */
public final class Incidents {
    private static final int MAX_LISTED = 200;

    /** Selects the incidents that touch a key. A gap touches every key, since any of them may have lost a change. */
    private static final String TOUCHES = "(key = ? OR kind = 'gap')";

    /**
     * The key is spelt as {@link KeySpelling} reads it.
     *
     * @param placedAt where it belongs among versions
     */
    public record Entry(
            String kind,
            Instant notedAt,
            @Nullable String key,
            String detail,
            @Nullable Instant sourceFrom,
            @Nullable Instant sourceTo,
            @Nullable Long kafkaPartition,
            @Nullable Long kafkaOffset,
            Instant placedAt) {
        Entry at(Instant place) {
            return new Entry(kind, notedAt, key, detail, sourceFrom, sourceTo, kafkaPartition, kafkaOffset, place);
        }
    }

    private final Connection connection;
    private final TableName table;
    private final boolean exists;

    public Incidents(Connection connection, TableName table) throws SQLException {
        this.connection = connection;
        this.table = table;
        exists = Catalog.exists(connection, table.incidents());
    }

    /** False where only a sink writes, since that records none. */
    public boolean areRecorded() {
        return exists;
    }

    public List<Entry> latest() throws SQLException {
        return list("true");
    }

    public long count() throws SQLException {
        return countWhere("true");
    }

    public long countGaps() throws SQLException {
        return countWhere("kind = 'gap'");
    }

    List<Entry> touching(Key key) throws SQLException {
        return list(TOUCHES, key.text());
    }

    long countTouching(Key key) throws SQLException {
        return countWhere(TOUCHES, key.text());
    }

    long countWithoutKey() throws SQLException {
        return countWhere("key IS NULL AND kind <> 'gap'");
    }

    /** Lists the newest first. Dead letters are the first to be cut, so that a flood of them hides no other kind. */
    private List<Entry> list(String condition, Object... values) throws SQLException {
        if (!exists) {
            return List.of();
        }
        int keyColumns = Catalog.isHistory(connection, table)
                ? HistoryViews.keyColumns(connection, table).size()
                : 0;
        String columns = "kind, noted_at, key, detail, source_from, source_to, kafka_partition, kafka_offset,"
                + " coalesce(source_to, source_from, noted_at)";
        List<Entry> entries = select(columns, condition, values)
                .add(" ORDER BY kind = 'dead_letter', noted_at DESC, id LIMIT " + MAX_LISTED)
                .list(row -> new Entry(
                        row.text(),
                        row.time(),
                        spelt(row.textOrNull(), keyColumns),
                        row.text(),
                        row.timeOrNull(),
                        row.timeOrNull(),
                        row.numberOrNull(),
                        row.numberOrNull(),
                        row.time()));
        entries.sort(Comparator.comparing(Entry::notedAt).reversed());
        return entries;
    }

    /** The table escapes | and \ even in a key of one column, which a person writes without escapes. */
    private static @Nullable String spelt(@Nullable String key, int keyColumns) {
        return key != null && keyColumns == 1 ? KeySpelling.unescape(key) : key;
    }

    private long countWhere(String condition, Object... values) throws SQLException {
        return exists
                ? select("count(*)", condition, values).list(ResultRow::number).get(0)
                : 0;
    }

    private Select select(String columns, String condition, Object... values) {
        return new Select(connection)
                .add("SELECT " + columns + " FROM " + table.incidents().sql() + " WHERE history = ? AND ", table.name())
                .add(condition, values);
    }
}
