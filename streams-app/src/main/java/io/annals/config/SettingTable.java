package io.annals.config;

import static io.annals.config.Setting.Effect.FROM_NOW_ON;
import static io.annals.config.Setting.Effect.NEEDS_REPLAY;
import static io.annals.config.ValueType.FLAG;
import static io.annals.config.ValueType.NAMES;
import static io.annals.config.ValueType.TEXT;
import static io.annals.config.ValueType.block;
import static io.annals.config.ValueType.choice;
import static io.annals.config.ValueType.mapping;
import static io.annals.config.ValueType.parsed;
import static io.annals.config.ValueType.readLater;
import static io.annals.config.ValueTypes.MIB;
import static io.annals.config.ValueTypes.size;

import io.annals.config.time.Age;
import io.annals.config.time.Moments;
import io.annals.config.time.StartPoint;
import io.annals.history.model.Settings.HardDeletes;
import io.annals.history.model.Settings.OnTruncate;
import io.annals.history.model.Settings.StaleUpdatedAt;
import io.annals.history.model.Settings.Strategy;
import io.annals.history.model.Settings.UntrackedChanges;
import io.annals.iceberg.LakeSettings;
import io.annals.input.ExtractSettings.MaxDeletes;
import io.annals.input.converter.ConverterSettings;
import io.annals.input.debezium.SourceSettings;
import io.annals.input.debezium.TypeHint;
import io.annals.input.stage.Hashing;
import io.annals.schema.table.MetaColumn;
import io.annals.sql.Query;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Every setting of annals.yml. An entry here is parsed, checked and offered to editors. If it has an effect, it is also
 * recorded with the history, so that a change of it is noticed. A block comes before the setting that holds it.
 */
public final class SettingTable {
    static final Block POSTGRES = new Block();
    static final Block HTTP = new Block();
    static final Block FEED = new Block();
    static final Block LAKE_TIMES = new Block();
    static final Block CHECK = new Block();
    static final Block EXTRACT = new Block();
    static final Block CONFIG = new Block();
    static final Block HISTORY = new Block();
    static final Block PATTERN = new Block();
    static final Block EXTRACTED = new Block();
    static final Block DIMENSION = new Block();
    static final Block FILE = new Block();

    // The postgres block.
    static final Setting<String> URL = POSTGRES.add(
            "url",
            ValueTypes.JDBC_URL.required(""),
            "the database's address, such as jdbc:postgresql://localhost/warehouse");
    static final Setting<String> USER = POSTGRES.add("user", TEXT, "the user that Annals logs in as");
    static final Setting<String> PASSWORD = POSTGRES.add("password", TEXT, "that user's password");

    // The iceberg block. Its other keys are Iceberg's own.
    static final Setting<Duration> COMMIT_EVERY = LAKE_TIMES.add(
            "commit_every", ValueTypes.PERIOD.orElse(Duration.ofMinutes(5)), "how often each table gets a commit");
    static final Setting<Duration> KEEP_SNAPSHOTS = LAKE_TIMES.add(
            "keep_snapshots",
            ValueTypes.PERIOD.orElse(Duration.ofHours(1)),
            "how long a replaced snapshot stays for running queries, and so how long erased rows do");

    // The http block.
    static final Setting<String> HOST = HTTP.add("host", TEXT.orElse("127.0.0.1"), "the address to listen on");
    static final Setting<Integer> PORT = HTTP.add("port", ValueTypes.PORT.orElse(8080), "the port to listen on");
    static final Setting<String> TOKEN = HTTP.add("token", ValueTypes.TOKEN, "what the explorer asks of its readers");
    static final Setting<List<String>> ALLOWED_HOSTS =
            HTTP.add("allowed_hosts", ValueTypes.HOSTS.orElse(List.of()), "other names that the explorer answers to");

    static final Setting<SettingValues> READ_DATABASE = HTTP.add(
            "postgres",
            block(POSTGRES, true),
            "the database that the explorer and annals show read, if not the one that is written");

    // A history's change_feed block.
    static final Setting<String> TIME_COL =
            FEED.add("time_col", TEXT.required(""), "the column that says when the row changed");
    static final Setting<String> OPERATION_COL =
            FEED.add("operation_col", TEXT, "the column that says insert, update or delete");
    static final Setting<DateTimeFormatter> TIME_FORMAT = FEED.add(
            "time_format",
            parsed("a pattern such as \"d/M/yyyy H:mm:ss\"", Moments::format),
            "how the files spell their dates and times");

    // The source_check block.
    public static final Setting<Duration> EVERY = CHECK.add(
            "every",
            ValueTypes.PERIOD.required(Duration.ofDays(1)),
            "how often each history is held against its source, such as 6h");
    public static final Setting<Boolean> MEND =
            CHECK.add("mend", FLAG.orElse(false), "whether to reconcile a history that differs");
    public static final Setting<String> SOURCE_URL =
            CHECK.add("url", ValueTypes.SOURCE_URL, "the source's JDBC URL, by default capture's database");
    public static final Setting<String> SOURCE_USER = CHECK.add("user", TEXT, "the user for that url");
    public static final Setting<String> SOURCE_PASSWORD = CHECK.add("password", TEXT, "that user's password");
    public static final Setting<String> SOURCE_TABLE =
            CHECK.add("table", TEXT, "the source's SCHEMA.TABLE, for a history whose topic is not named after it");

    // A history's extract block.
    static final Setting<String> EXTRACT_URL =
            EXTRACT.add("url", ValueTypes.ANY_JDBC_URL, "the JDBC URL of the database to query");
    static final Setting<String> EXTRACT_USER = EXTRACT.add("user", TEXT, "the user for that url");
    static final Setting<String> EXTRACT_PASSWORD = EXTRACT.add("password", TEXT, "that user's password");
    static final Setting<String> EXTRACT_QUERY = EXTRACT.add("query", TEXT, "a SELECT that gives the whole table");
    static final Setting<Duration> EXTRACT_EVERY =
            EXTRACT.add("every", ValueTypes.PERIOD.orElse(Duration.ofHours(1)), "how often the query runs");
    static final Setting<MaxDeletes> MAX_DELETES = EXTRACT.add(
            "max_deletes",
            parsed("a percentage such as 25%, or a number of keys", MaxDeletes::parse),
            "the most keys that one extract may delete, by default 10%");

    static {
        EXTRACT.add(TIME_FORMAT);
        CONFIG.add(MAX_DELETES);
    }

    // A history's config, and the defaults.
    static final Setting<String> SCHEMA = CONFIG.alsoAs(
            "target_schema",
            ValueTypes.SQL_NAME,
            CONFIG.add("schema", ValueTypes.SQL_NAME.orElse("history"), "the schema of the history's table"));
    static final Setting<Void> TARGET_DATABASE =
            CONFIG.add("target_database", readLater(ValueType.SCALAR), "a dbt setting that has no effect here");
    static final Setting<List<String>> UNIQUE_KEY =
            CONFIG.add("unique_key", NAMES.orElse(List.of()), "the key's columns, by default the Kafka key's");
    static final Setting<Strategy> STRATEGY = CONFIG.add(
            "strategy",
            choice(Strategy.class),
            FROM_NOW_ON,
            "what makes a version: a changed column, or a later updated_at");
    static final Setting<List<String>> CHECK_COLS = CONFIG.add(
            "check_cols",
            ValueTypes.CHECKED_COLUMNS.orElse(List.of()),
            FROM_NOW_ON,
            "the columns whose changes make a version, or all");
    static final Setting<List<String>> EXCLUDE_COLS =
            CONFIG.add("exclude_cols", NAMES.orElse(List.of()), FROM_NOW_ON, "columns whose changes make no version");
    static final Setting<UntrackedChanges> UNTRACKED_CHANGES = CONFIG.add(
            "untracked_changes",
            choice(UntrackedChanges.class),
            FROM_NOW_ON,
            "whether changes of the other columns are written into the open version");
    static final Setting<String> UPDATED_AT =
            CONFIG.add("updated_at", TEXT, FROM_NOW_ON, "the column that dates a version");
    static final Setting<ZoneId> TIMEZONE = CONFIG.add(
            "timezone",
            parsed("a zone such as Europe/Berlin or +02:00", Moments::zone).orElse(ZoneOffset.UTC),
            NEEDS_REPLAY,
            "the zone of times that have none");
    static final Setting<StaleUpdatedAt> STALE_UPDATED_AT = CONFIG.add(
            "stale_updated_at",
            choice(StaleUpdatedAt.class),
            FROM_NOW_ON,
            "what a change does whose updated_at has not advanced");
    static final Setting<HardDeletes> HARD_DELETES = CONFIG.alsoAs(
            "invalidate_hard_deletes",
            FLAG.map(on -> on ? HardDeletes.INVALIDATE : HardDeletes.IGNORE),
            CONFIG.add(
                    "hard_deletes",
                    choice(HardDeletes.class),
                    NEEDS_REPLAY,
                    "whether a delete adds a tombstone, only ends the version, or does nothing"));
    static final Setting<String> SOFT_DELETE_COL =
            CONFIG.add("soft_delete_col", TEXT, NEEDS_REPLAY, "a column that marks a row as deleted");
    static final Setting<OnTruncate> TRUNCATES =
            CONFIG.add("truncates", choice(OnTruncate.class), FROM_NOW_ON, "what a truncate of the source table does");
    static final Setting<Instant> FIRST_VALID_FROM = CONFIG.add(
            "first_valid_from", ValueTypes.FINITE_TIME, NEEDS_REPLAY, "when the rows of the first snapshot start");
    static final Setting<Instant> VALID_TO_CURRENT = CONFIG.alsoAs(
            "dbt_valid_to_current",
            ValueTypes.FUTURE_TIME,
            CONFIG.add("valid_to_current", ValueTypes.FUTURE_TIME, "the valid_to of open versions, in place of NULL"));
    static final Setting<Map<String, String>> COLUMNS = CONFIG.add(
            "columns",
            ValueTypes.STORED_COLUMNS.orElse(Map.of()),
            NEEDS_REPLAY,
            "the columns to store, or {stored_name: source_name} to rename them");
    static final Setting<Query> SQL = CONFIG.add(
            "sql",
            ValueTypes.SELECT,
            NEEDS_REPLAY,
            "a SELECT over the topic's rows, which it calls source. Its result is what is kept");
    static final Setting<List<Query>> TESTS = CONFIG.add(
            "tests",
            ValueTypes.CONDITIONS.orElse(List.of()),
            FROM_NOW_ON,
            "conditions that each row must meet to become a version");
    static final Setting<List<String>> HASH_COLS =
            CONFIG.add("hash_cols", NAMES.orElse(List.of()), NEEDS_REPLAY, "columns that are stored as a keyed hash");
    static final Setting<String> HASH_KEY = CONFIG.add(
            "hash_key",
            TEXT.spelt(Hashing::fingerprint),
            Setting.Effect.SECRET,
            "the secret key of those hashes, which must never change");
    public static final Setting<List<String>> OMIT_COLS =
            CONFIG.add("omit_cols", NAMES.orElse(List.of()), NEEDS_REPLAY, "columns that are never stored");
    public static final Setting<Map<String, String>> RENAMED_COLS = CONFIG.add(
            "renamed_cols",
            ValueTypes.NEW_NAMES.orElse(Map.of()),
            "{old_name: new_name} for columns that the source has renamed");
    static final Setting<Map<String, TypeHint>> COLUMN_TYPES = CONFIG.add(
            "column_types",
            ValueTypes.TYPE_HINTS.orElse(Map.of()),
            NEEDS_REPLAY,
            "casts, and types for JSON without schemas");
    static final Setting<String> LAYOUT = CONFIG.add("layout", choice("plain", "dbt"), "the names of the meta columns");
    static final Setting<Void> META_NAMES = CONFIG.add(
            "snapshot_meta_column_names", readLater(MetaNamesReader.SCHEMA), "your own names for meta columns");
    static final Setting<Set<MetaColumn>> EXTRA_COLUMNS = CONFIG.add(
            "extra_columns", ValueTypes.EXTRA_META_COLUMNS.orElse(Set.of()), FROM_NOW_ON, "more meta columns");
    static final Setting<String> ORDER_BY = CONFIG.add(
            "order_by",
            choice("log", "valid_time"),
            "whether changes apply as they arrive, or in the order of their times");
    static final Setting<Duration> LATE_WINDOW =
            CONFIG.add("late_window", ValueTypes.LENGTH, FROM_NOW_ON, "how late a change may be");
    static final Setting<Boolean> BITEMPORAL = CONFIG.add(
            "bitemporal", FLAG.orElse(false), "whether to keep what the history said before each late change");
    public static final Setting<Age> KEEP =
            CONFIG.add("keep", ValueTypes.AGE, "how long a version is kept after it has ended, by default for ever");
    static final Setting<SettingValues> CHANGE_FEED =
            CONFIG.add("change_feed", block(FEED, false), "how build and backfill read CSV files and tables");
    static final Setting<Boolean> DECIMAL_COMMA =
            CONFIG.add("decimal_comma", FLAG.orElse(false), "whether CSV files spell numbers as 1.234,5");
    public static final Setting<StartPoint> START_AT = CONFIG.add(
            "start_at",
            parsed(StartPoint.SPELLINGS, StartPoint::parse)
                    .orElse(StartPoint.EARLIEST)
                    .spelt(StartPoint::spelling),
            "where in its topic a new history starts");
    public static final Setting<Boolean> ALLOW_PARTIAL = CONFIG.add(
            "allow_partial",
            FLAG.orElse(false),
            "whether a new history may start on a topic whose beginning has expired");
    static final Setting<String> ON_BAD_EVENT =
            CONFIG.add("on_bad_event", choice("dead_letter", "stop"), "what a record does that cannot be applied");
    static final Setting<String> ON_UNKNOWN_SCHEMA = CONFIG.add(
            "on_unknown_schema", choice("stop", "dead_letter"), "what a record does whose schema the registry lacks");
    static final Setting<ConverterSettings> CONVERTER = CONFIG.add(
            "converter", mapping(true, ConverterProperties::read), "a Kafka Connect converter to read the input with");
    static final Setting<String> OUTPUT_TOPIC =
            CONFIG.add("output_topic", ValueTypes.TOPIC, "the history topic, by default NAME.history.HISTORY");
    static final Setting<String> OUTPUT_FORMAT = CONFIG.add(
            "output_format",
            choice("json", "avro").orElse(null),
            "the history topic's format, by default avro if there is a registry");
    static final Setting<Boolean> IN_LAKE =
            CONFIG.add("iceberg", FLAG.orElse(true), "whether the history goes to the lake, if there is one");
    static final Setting<String> UNAVAILABLE_VALUE = CONFIG.add(
            "unavailable_value_placeholder",
            ValueTypes.UNAVAILABLE_VALUE.orElse(SourceSettings.DEFAULT_PLACEHOLDER),
            FROM_NOW_ON,
            "what the connector sends for a value that it could not read");

    public static final Setting<SettingValues> SOURCE_CHECK = CONFIG.add(
            "source_check",
            block(CHECK, true),
            "a regular comparison with the source, in place of that at the top of the file");

    // An entry of histories.
    static final Setting<String> HISTORY_NAME =
            HISTORY.add("name", ValueTypes.SQL_NAME.required(""), "the name of the history's table");
    static final Setting<String> TOPIC = HISTORY.add(
            "topic", ValueTypes.TOPIC.required(""), "the topic of Debezium's changes, such as shop.public.customers");
    public static final Setting<String> DESCRIPTION = HISTORY.add("description", TEXT, "the table's comment");
    public static final Setting<List<String>> TAGS =
            HISTORY.add("tags", NAMES.orElse(List.of()), "labels for --select tag:TAG");
    static final Setting<Void> OWN_CONFIG =
            HISTORY.add("config", readLater(ConfigSchema.HISTORY_CONFIG), "this history's settings");

    // An entry of histories that stands for many. It also takes description, tags and config.
    static final Setting<Pattern> TOPIC_PATTERN = PATTERN.add(
            "topic_pattern",
            ValueTypes.REGEX.required(Pattern.compile("")),
            "a regular expression for whole topics, each of which gets a history named after its table");
    static final Setting<List<Pattern>> EXCLUDE = PATTERN.add(
            "exclude",
            ValueTypes.REGEXES.orElse(List.of()),
            "regular expressions for the topics or tables to leave out");

    // An entry of histories that has no change log. It also takes name, description, tags and config.
    static final Setting<SettingValues> EXTRACTS = EXTRACTED.add(
            "extract",
            block(EXTRACT, true),
            "in place of topic: a query to repeat, or {} for files that annals load takes");

    static {
        Stream.of(HISTORY_NAME, DESCRIPTION, TAGS, OWN_CONFIG).forEach(EXTRACTED::add);
        Stream.of(DESCRIPTION, TAGS, OWN_CONFIG).forEach(PATTERN::add);
    }

    // An entry of dimensions.
    static final Setting<String> DIMENSION_NAME = DIMENSION.add(
            "name", ValueTypes.SQL_NAME.required(""), "what the names of the dimension's views start with");
    static final Setting<List<String>> DIMENSION_KEY =
            DIMENSION.add("unique_key", NAMES.orElse(List.of()), "the selected columns that identify a row");
    static final Setting<String> DIMENSION_SQL =
            DIMENSION.add("sql", TEXT.required(""), "a SELECT that joins histories along their keys");
    static final Setting<String> DIMENSION_SCHEMA = DIMENSION.add(
            "schema", ValueTypes.SQL_NAME, "the schema of its views, by default that of its first history");

    // The top of the file.
    static final Setting<String> NAME = FILE.add(
            "name",
            ValueTypes.DEPLOYMENT_NAME.orElse("annals"),
            "the prefix of topics, consumer groups and the replication slot");
    static final Setting<String> DATA_DIR =
            FILE.add("data_dir", TEXT.orElse(".annals"), "where the state is kept, and the embedded broker's topics");
    public static final Setting<Boolean> CREATE_TOPICS =
            FILE.add("create_topics", FLAG.orElse(true), "whether Annals creates its topics, or only checks them");
    public static final Setting<Long> STATE_MEMORY = FILE.add(
            "state_memory", size(16, 1 << 20).orElse(256 * MIB), "the memory for the state of all histories together");
    static final Setting<Long> MAX_RECORD_SIZE =
            FILE.add("max_record_size", size(0, 40).orElse(10 * MIB), "the largest change, key and value together");
    static final Setting<Map<String, String>> KAFKA = FILE.add(
            "kafka",
            mapping(true, KafkaProperties::read).described(ConfigSchema.properties(KafkaProperties.REQUIRED)),
            "Kafka client and Kafka Streams properties. Without them, a broker is embedded");
    static final Setting<Map<String, String>> REGISTRY = FILE.add(
            "schema_registry",
            mapping(true, RegistryProperties::read).described(RegistryProperties.schema()),
            "the registry, for Avro");
    static final Setting<SettingValues> DATABASE =
            FILE.add("postgres", block(POSTGRES, true), "the database for the tables");
    static final Setting<LakeSettings> LAKE = FILE.add(
            "iceberg",
            mapping(true, CatalogProperties::read).described(CatalogProperties.schema()),
            "a folder or an Iceberg catalog for the tables");
    static final Setting<Map<String, String>> CAPTURE = FILE.add(
            "capture",
            mapping(true, CaptureProperties::read).described(ConfigSchema.properties(CaptureProperties.REQUIRED)),
            "Debezium connector properties, to run it in this process");
    public static final Setting<Long> MAX_MEND_SIZE = FILE.add(
            "max_mend_size",
            size(0, 1 << 29),
            "the largest table or partition that capture reads again unasked after a migration");
    public static final Setting<Age> KEEP_CHANGES = FILE.add(
            "keep_changes",
            ValueTypes.AGE,
            "how long the change topics of capture and of extracts keep what every history has read, by default for ever");
    static final Setting<SettingValues> EACH_SOURCE_CHECK =
            FILE.add("source_check", block(CHECK, true), "a regular comparison of each history with its source");
    static final Setting<SettingValues> LISTENER =
            FILE.add("http", block(HTTP, true), "the listener of the explorer, the health checks and the metrics");
    static final Setting<Void> DEFAULTS =
            FILE.add("defaults", readLater(ConfigSchema.HISTORY_CONFIG), "settings for every history");
    static final Setting<Void> HISTORIES = FILE.add(
            "histories",
            readLater(Map.of(
                    "type",
                    "array",
                    "minItems",
                    1,
                    "items",
                    Map.of(
                            "anyOf",
                            List.of(ConfigSchema.of(HISTORY), ConfigSchema.of(PATTERN), ConfigSchema.of(EXTRACTED))))),
            "the histories to keep");
    static final Setting<Void> DIMENSIONS = FILE.add(
            "dimensions",
            readLater(Map.of("type", "array", "items", ConfigSchema.of(DIMENSION))),
            "joins of histories over time, as views");

    private SettingTable() {}
}
