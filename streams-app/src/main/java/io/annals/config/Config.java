package io.annals.config;

import static io.annals.config.SettingTable.*;
import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.base.Suggestions;
import io.annals.config.dimension.Dimension;
import io.annals.iceberg.LakeSettings;
import io.annals.schema.table.TableName;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All of annals.yml.
 *
 * @param kafka null for the embedded broker
 * @param postgres null for topics only
 * @param capture null when Debezium runs elsewhere
 * @param values every setting at the top of the file
 */
public record Config(
        String name,
        Path dataDir,

        @Nullable Map<String, String> kafka,
        @Nullable Map<String, String> registry,
        @Nullable Postgres postgres,
        @Nullable Map<String, String> capture,
        @Nullable Http http,
        Histories entries,
        List<Dimension> dimensions,
        SettingValues values) {

    static Config of(SettingValues values, Path folder, Histories histories, List<Dimension> dimensions) {
        SettingValues http = values.find(LISTENER);
        return new Config(
                values.get(NAME),
                folder.resolve(values.get(DATA_DIR)).normalize(),
                values.find(KAFKA),
                values.find(REGISTRY),
                Postgres.of(values.find(DATABASE)),
                values.find(CAPTURE),
                http == null
                        ? null
                        : new Http(http.get(HOST), http.get(PORT), http.find(TOKEN), http.get(ALLOWED_HOSTS)),
                histories,
                dimensions,
                values);
    }

    /**
     * The listener.
     *
     * @param token what the explorer asks of its readers
     * @param allowedHosts the names that the explorer answers to besides its own
     */
    public record Http(String host, int port, @Nullable String token, List<String> allowedHosts) {
        /** With the port that the listener got, which differs when this one is 0. */
        public String url(int boundPort) {
            return "http://" + (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":"
                    + boundPort;
        }

        @Override
        public String toString() {
            return "Http[" + url(port) + "]";
        }
    }

    public record Postgres(
            String url, @Nullable String user, @Nullable String password) {
        private static @Nullable Postgres of(@Nullable SettingValues block) {
            return block == null ? null : new Postgres(block.get(URL), block.find(USER), block.find(PASSWORD));
        }

        @Override
        public String toString() {
            return "Postgres[hidden]";
        }
    }

    /** The database in which people look at the tables. */
    public @Nullable Postgres postgresToRead() {
        SettingValues listener = values.find(LISTENER);
        Postgres own = Postgres.of(listener == null ? null : listener.find(SettingTable.READ_DATABASE));
        return own != null ? own : postgres;
    }

    /** With those that the patterns have matched so far. It is a view, which grows as they match more. */
    public List<HistoryConfig> histories() {
        return entries.all();
    }

    public HistoryConfig history(String wanted) {
        List<String> names = histories().stream().map(HistoryConfig::name).toList();
        if (!names.contains(wanted)) {
            verifyAny();
            throw Problem.usage("no history is named " + wanted + "." + Suggestions.didYouMean(wanted, names)
                    + " There are: " + String.join(", ", names));
        }
        return histories().get(names.indexOf(wanted));
    }

    /** Throws if only patterns stand for histories, and they have matched nothing. */
    public void verifyAny() {
        if (histories().isEmpty()) {
            throw Problem.usage(Stream.concat(
                            Stream.of(
                                    "there is no history, since " + entries.describePatterns()
                                            + " has matched no table or topic that can be kept. It is a regular expression for a whole topic, such as 'shop\\.public\\..*'"),
                            entries.refused().stream().map(Match::sentence))
                    .collect(joining("\n")));
        }
    }

    /** The histories that any of the selectors names, as NAME or tag:TAG; all of them when there is none. Throws unless each selector names one. */
    public List<HistoryConfig> select(List<String> selectors) {
        verifyAny();
        List<String> known = knownSelectors();
        for (String selector : split(selectors)) {
            if (!known.contains(selector)) {
                throw Problem.usage("--select " + selector + " matches no history."
                        + Suggestions.didYouMean(selector, known) + " There are: " + String.join(", ", known));
            }
        }
        return selectedSoFar(selectors);
    }

    /** As {@link #select}, while a pattern may still match what a selector names. */
    public List<HistoryConfig> selectedSoFar(List<String> selectors) {
        List<String> wanted = split(selectors);
        return histories().stream()
                .filter(history -> wanted.isEmpty() || history.selectors().anyMatch(wanted::contains))
                .toList();
    }

    private List<String> knownSelectors() {
        return histories().stream().flatMap(HistoryConfig::selectors).distinct().toList();
    }

    /** dbt takes several selectors in one quoted argument. */
    private List<String> split(List<String> selectors) {
        return selectors.stream()
                .flatMap(selector -> knownSelectors().contains(selector)
                        ? Stream.of(selector)
                        : Arrays.stream(selector.strip().split("\\s+")))
                .toList();
    }

    /** Returns the history that a dimension's sql means by a name, if there is one so far. */
    public Optional<HistoryConfig> joined(String written) {
        return entries.named(written);
    }

    /** Returns those of a dimension's histories that there are so far. */
    public List<HistoryConfig> historiesOf(Dimension dimension) {
        return dimension.histories().stream()
                .flatMap(history -> joined(history).stream())
                .toList();
    }

    /** Returns its name in the schema of its views. Empty while that depends on a history which no pattern has matched. */
    public Optional<TableName> nameOf(Dimension dimension) {
        return dimension.nameBeside(joined(dimension.histories().get(0)).map(HistoryConfig::table));
    }

    /** Whether a dimension has this name, or may turn out to have. */
    public boolean hasDimension(TableName stored) {
        return dimensions.stream()
                .anyMatch(dimension -> dimension.name().equals(stored.name())
                        && nameOf(dimension).map(stored::equals).orElse(true));
    }

    /** Returns the dimensions that join any of these histories, or one that no pattern has matched. */
    public List<Dimension> dimensionsOver(List<HistoryConfig> selected) {
        return dimensions.stream()
                .filter(dimension -> dimension.histories().stream()
                        .anyMatch(history ->
                                joined(history).map(selected::contains).orElse(true)))
                .toList();
    }

    /** Null without an iceberg block. */
    public @Nullable LakeSettings lake() {
        return values.find(SettingTable.LAKE);
    }

    public boolean isInLake(HistoryConfig history) {
        return lake() != null && history.values().get(SettingTable.IN_LAKE);
    }

    public int maxRecordBytes() {
        return values.get(MAX_RECORD_SIZE).intValue();
    }

    /** What our topics must take: a key's state can hold two rows, and a version carries its schema. */
    public int maxStoredBytes() {
        return 2 * maxRecordBytes() + (1 << 20);
    }

    @Override
    public String toString() {
        return "Config[" + name + "]";
    }
}
