package io.annals.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.config.Config;
import io.annals.config.Connector;
import io.annals.config.SettingTable;
import io.annals.source.catalog.SourceTable;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** The capture block of annals.yml, and what it means for Annals itself. The config must have that block. */
record CaptureSettings(Config config) {
    /** The connector's properties as the user wrote them. */
    Map<String, String> given() {
        return requireNonNull(config.capture());
    }

    Connector connector() {
        return Connector.of(given()).orElseThrow();
    }

    String topicPrefix() {
        return requireNonNull(given().get("topic.prefix"));
    }

    /** The table's change topic, as Debezium names it unless a transform routes the records elsewhere. */
    String topic(SourceTable table) {
        return topicPrefix() + "." + table.toString().replaceAll("[^a-zA-Z0-9._-]", "_");
    }

    /** Returns one of Debezium's lists of regular expressions, if it is set, as a test of whole names. */
    Optional<Predicate<String>> list(String property) {
        try {
            return Optional.ofNullable(given().get(property))
                    .map(list -> Pattern.compile(
                                    Arrays.stream(list.split("(?<!\\\\),"))
                                            .map(String::strip)
                                            .collect(joining(")|(?:", "(?:", ")")),
                                    Pattern.CASE_INSENSITIVE)
                            .asMatchPredicate());
        } catch (PatternSyntaxException malformed) {
            throw Problem.usage(
                    "capture's " + property + " is not a list of regular expressions: " + malformed.getDescription());
        }
    }

    /** Returns a test of whether the user's own lists let Debezium send a column, named as schema.table.column. */
    Predicate<String> columnFilter() {
        return list("column.include.list")
                .orElse(any -> true)
                .and(list("column.exclude.list").orElse(any -> false).negate());
    }

    /** The most bytes that are read again unasked. Where snapshots are turned off, that is none. */
    long maxMendBytes() {
        return takesSnapshots()
                ? requireNonNullElse(config.values().find(SettingTable.MAX_MEND_SIZE), Long.MAX_VALUE)
                : -1;
    }

    boolean hasTransforms() {
        return given().containsKey("transforms");
    }

    /** Whether a snapshot's queries, their order and their values are as Annals makes them. */
    boolean leavesSnapshotsAlone() {
        return given().keySet().stream()
                .noneMatch(Pattern.compile(
                                "transforms|converters|post\\.processors|column\\.(mask|truncate).*|snapshot\\.(select|query|max\\.threads).*")
                        .asMatchPredicate());
    }

    boolean takesSnapshots() {
        return !"no_data".equals(given().get("snapshot.mode"));
    }

    boolean mayPublish() {
        return !"disabled".equals(given().get("publication.autocreate.mode"));
    }

    String slot() {
        return given().getOrDefault("slot.name", defaultName());
    }

    /** The default is far from the small ids that real servers are given, and the same from run to run. */
    String serverId() {
        return given().getOrDefault(
                        "database.server.id",
                        Integer.toString(
                                1_000_000_000 + Math.floorMod(config.name().hashCode(), 1_000_000_000)));
    }

    String publication() {
        return given().getOrDefault("publication.name", defaultName());
    }

    /** A publication that the user has named may have other readers, so Annals never takes anything from it. */
    boolean ownsPublication() {
        return publication().equals(defaultName());
    }

    private String defaultName() {
        return "annals_" + config.name().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
    }
}
