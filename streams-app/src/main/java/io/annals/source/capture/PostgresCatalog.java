package io.annals.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.annals.postgres.Sql;
import io.annals.schema.ColumnType;
import io.annals.source.catalog.Look;
import io.annals.source.catalog.SeenTable;
import io.annals.source.catalog.SourceTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Reads what PostgreSQL's catalog says of the captured tables. No query takes a lock on them, so a long migration holds none up. */
final class PostgresCatalog {

    /** The tables with given names or oids. Columns that only later versions of PostgreSQL have are read through to_jsonb. */
    private static final String CHOSEN = """
        WITH RECURSIVE publication AS (
          SELECT oid, puballtables, pubviaroot, to_jsonb(p) ->> 'pubgencols' = 's' AS generated
          FROM pg_publication p WHERE pubname = ?),
        chosen AS (
          SELECT c.oid, nspname, relname, relkind, relnatts, reltype, relowner, relnamespace, relpersistence,
            coalesce((SELECT generated FROM publication), NOT EXISTS (TABLE publication)
              AND current_setting('server_version_num')::int >= 180000) AS generated
          FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
          WHERE relkind IN ('r', 'p')
            AND (c.oid = ANY (?::bigint[]::oid[]) OR (nspname, relname) IN (SELECT * FROM unnest(?::name[], ?::name[]))))
        """;

    /** A partition's changes are logged as its own or as those of a table above it, as publish_via_partition_root says. */
    private static final String TABLES = CHOSEN + """
        , entry AS (
          SELECT c.oid, above.oid AS listed, e.oid AS id
          FROM chosen c, publication p, LATERAL (SELECT c.oid UNION SELECT pg_partition_ancestors(c.oid)) above (oid),
            LATERAL (SELECT p.oid WHERE puballtables
              UNION ALL SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = above.oid %s) e)
        SELECT c.oid, nspname, relname, reltype, relnatts, relkind = 'p', relowner, t.xmin::text,
          (SELECT min(id) FROM entry e, publication WHERE e.oid = c.oid AND relpersistence = 'p'
            AND CASE WHEN pubviaroot THEN NOT EXISTS (SELECT FROM entry WHERE oid = c.oid AND listed <> c.oid)
              ELSE relkind = 'r' END),
          has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT'),
          ARRAY(SELECT attname::text FROM pg_index, unnest(indkey[:indnkeyatts - 1]) WITH ORDINALITY k (number, place), pg_attribute
            WHERE indrelid = c.oid AND indisprimary AND attrelid = c.oid AND attnum = number ORDER BY place),
          left(pg_walfile_name(pg_current_wal_lsn()), 8)
        FROM chosen c JOIN pg_type t ON t.oid = reltype
        ORDER BY 2, 3""";

    private static final String BY_SCHEMA = """
        UNION ALL SELECT oid FROM pg_publication_namespace
          WHERE pnpubid = p.oid AND pnnspid = (SELECT relnamespace FROM pg_class WHERE oid = above.oid)""";

    private static final String COLUMNS = CHOSEN + """
        SELECT c.oid, attnum, attname, format_type(atttypid, atttypmod), a.xmin::text,
          coalesce(nullif(to_jsonb(r) -> 'prattrs', 'null') @> to_jsonb(attnum), true)
            AND (jsonb_typeof(to_jsonb(r) -> 'prattrs') = 'array' OR attgenerated = '' OR (attgenerated = 's' AND generated)) IS TRUE,
          ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid IN (t.oid, t.typelem, t.typbasetype) ORDER BY oid)
        FROM chosen c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          JOIN pg_type t ON t.oid = atttypid
          LEFT JOIN pg_publication_rel r ON prrelid = c.oid AND prpubid = (SELECT oid FROM publication)
        ORDER BY 1, 2""";

    /**
     * A table that is made as a partition gets its columns in the command that makes it, whereas ATTACH changes each of them. A history's table can tell
     * a partition's rows by their bounds, unless those are hashes, expressions, or ranges in a collation.
     */
    private static final String PARTITIONS = CHOSEN + """
        , tree (root, oid, attachment, born, bounded, bounds) AS (
          SELECT oid, oid, '', true, true, '{}'::text[] FROM chosen
          UNION ALL
          SELECT root, inhrelid, attachment || i.xmin || ' ',
            born AND EXISTS (SELECT FROM pg_attribute own JOIN pg_attribute system USING (attrelid)
              WHERE attrelid = inhrelid AND own.attnum > 0 AND system.attnum = -1
                AND own.xmin = system.xmin AND own.cmin = system.cmin),
            bounded AND partexprs IS NULL AND partdefid <> inhrelid
              AND (partstrat = 'l' OR (partstrat = 'r' AND 0 = ALL (partcollation))),
            bounds || ARRAY(SELECT attname::text COLLATE "default" FROM pg_attribute WHERE attrelid = partrelid AND attnum = ANY (partattrs))
          FROM tree JOIN pg_partitioned_table ON partrelid = tree.oid
            JOIN pg_inherits i ON inhparent = tree.oid AND NOT inhdetachpending)
        SELECT root, c.oid, c.oid::regclass::text, attachment, c.relfilenode, c.xmin::text,
          CASE WHEN relreplident <> 'f' AND identity.indexrelid IS NULL THEN 'NONE'
            WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped
              AND attgenerated <> '' AND NOT (attgenerated = 's' AND chosen.generated)
              AND CASE relreplident WHEN 'f' THEN current_setting('server_version_num')::int >= 180000
                ELSE attnum = ANY (identity.indkey) END) THEN 'GENERATED'
            WHEN relreplident = 'f' THEN 'FULL'
            WHEN NOT key.indkey::int2[] <@ identity.indkey::int2[] THEN 'PARTIAL' ELSE 'KEY' END,
          born, CASE WHEN bounded THEN bounds ELSE '{}' END
        FROM tree JOIN chosen ON chosen.oid = root JOIN pg_class c ON c.oid = tree.oid AND c.relkind = 'r'
          LEFT JOIN pg_index key ON key.indrelid = c.oid AND key.indisprimary
          LEFT JOIN pg_index identity ON identity.indrelid = c.oid AND identity.indisvalid AND identity.indimmediate
            AND CASE relreplident WHEN 'd' THEN identity.indisprimary WHEN 'i' THEN identity.indisreplident END
        ORDER BY 1, 2""";

    private final Connection connection;
    private final CaptureSettings settings;
    private final String tablesQuery;

    PostgresCatalog(Connection connection, CaptureSettings settings) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        tablesQuery = TABLES.replace(
                "%s",
                Sql.isTrue(connection, "SELECT current_setting('server_version_num')::int >= 150000") ? BY_SCHEMA : "");
    }

    /** Returns the tables that have one of these names, or are one of those seen before, all as of one moment. */
    List<SeenTable> read(Collection<SourceTable> named, List<SeenTable> known) throws SQLException {
        Object[] chosen = {
            settings.publication(),
            known.stream().mapToLong(PostgresCatalog::oid).toArray(),
            named.stream().map(SourceTable::schema).toArray(String[]::new),
            named.stream().map(SourceTable::name).toArray(String[]::new)
        };
        Sql.execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        try {
            Map<Long, List<SeenTable.Column>> columns = byTable(
                    COLUMNS,
                    chosen,
                    row -> new SeenTable.Column(
                            row.getInt(2),
                            row.getString(3),
                            row.getString(4),
                            row.getBoolean(6),
                            ColumnType.parse(row.getString(4))
                                    .filter(type -> !type.array())
                                    .isPresent(),
                            row.getString(5),
                            texts(row, 7)));
            Map<Long, List<SeenTable.Partition>> partitions = byTable(
                    PARTITIONS,
                    chosen,
                    row -> new SeenTable.Partition(
                            row.getLong(2),
                            row.getString(3),
                            row.getString(4),
                            row.getLong(5),
                            row.getString(6),
                            SeenTable.Identity.valueOf(row.getString(7)),
                            row.getBoolean(8),
                            texts(row, 9)));
            Predicate<String> passes = settings.columnFilter();
            return Sql.query(
                    connection,
                    row -> {
                        SourceTable table = new SourceTable(row.getString(2), row.getString(3));
                        List<SeenTable.Column> own = columns.getOrDefault(row.getLong(1), List.of()).stream()
                                .map(column -> passes.test(table + "." + column.name()) ? column : column.uncertain())
                                .toList();
                        return new SeenTable(
                                table,
                                row.getLong(1) + "/" + row.getLong(4),
                                own,
                                row.getInt(5),
                                texts(row, 11),
                                new SeenTable.Logging(
                                        row.getString(12),
                                        row.getString(8),
                                        row.getString(7),
                                        row.getString(9),
                                        row.getBoolean(10),
                                        row.getBoolean(6),
                                        partitions.getOrDefault(row.getLong(1), List.of())));
                    },
                    tablesQuery,
                    chosen);
        } finally {
            Sql.execute(connection, "ROLLBACK");
        }
    }

    private <T> Map<Long, List<T>> byTable(String query, Object[] chosen, Sql.RowReader<T> reader) throws SQLException {
        return Sql.query(connection, row -> Map.entry(row.getLong(1), reader.read(row)), query, chosen).stream()
                .collect(groupingBy(Map.Entry::getKey, mapping(Map.Entry::getValue, toList())));
    }

    private static List<String> texts(ResultSet row, int column) throws SQLException {
        return List.of((String[]) row.getArray(column).getArray());
    }

    static long oid(SeenTable table) {
        return Long.parseLong(table.identity().substring(0, table.identity().indexOf('/')));
    }

    /** Returns a text that changes when any of these tables is renamed, which is all that must be known before offsets are kept. */
    String names(List<SeenTable> tables) throws SQLException {
        return Sql.texts(
                        connection,
                        "SELECT coalesce(md5(string_agg(t.xmin || nspname, ',' ORDER BY c.oid)), '') FROM pg_class c JOIN pg_type t ON t.oid = reltype JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ANY (?::bigint[]::oid[])",
                        (Object) tables.stream().mapToLong(PostgresCatalog::oid).toArray())
                .get(0);
    }

    /** What can be asked about a table that has changed. A size or a bound needs a lock, and is not waited for long. */
    record Details(Connection connection, Instant time, long position, long oldestPosition) implements Look {
        @Override
        public boolean hasFilled(SeenTable table, SeenTable.Column column) throws SQLException {
            return Sql.isTrue(
                    connection,
                    "SELECT atthasmissing FROM pg_attribute WHERE attrelid = ANY (?::bigint[]::oid[]) AND attname = ?::name",
                    oids(partitions(table)),
                    column.name());
        }

        @Override
        public long bytes(SeenTable table, List<SeenTable.Partition> some) throws SQLException {
            // A partition that has gone need not be read.
            List<SeenTable.Partition> present = some.isEmpty()
                    ? partitions(table)
                    : some.stream().filter(partitions(table)::contains).toList();
            return unlessLocked(
                            "SELECT coalesce(sum(pg_table_size(oid)) FILTER (WHERE pg_relation_size(oid) > 0), 0) FROM pg_class WHERE oid = ANY (?::bigint[]::oid[])",
                            oids(present))
                    .map(Long::valueOf)
                    .orElse(Long.MAX_VALUE);
        }

        @Override
        public long rows(SeenTable table) throws SQLException {
            return Long.parseLong(Sql.texts(
                            connection,
                            "SELECT coalesce(sum(greatest(reltuples, 0)), 0)::bigint FROM pg_class WHERE oid = ANY (?::bigint[]::oid[])",
                            oids(partitions(table)))
                    .get(0));
        }

        @Override
        public Optional<String> condition(SeenTable.Partition partition) throws SQLException {
            return unlessLocked("SELECT pg_get_partition_constraintdef(?::bigint::oid)", partition.oid());
        }

        private Optional<String> unlessLocked(String query, Object value) throws SQLException {
            try {
                return Optional.ofNullable(Sql.texts(connection, query, value).get(0));
            } catch (SQLException failure) {
                if (PostgresSource.LOCK_NOT_AVAILABLE.equals(failure.getSQLState())) {
                    return Optional.empty();
                }
                throw failure;
            }
        }

        private static List<SeenTable.Partition> partitions(SeenTable table) {
            return requireNonNull(table.logging()).partitions();
        }

        private static long[] oids(List<SeenTable.Partition> partitions) {
            return partitions.stream().mapToLong(SeenTable.Partition::oid).toArray();
        }
    }
}
