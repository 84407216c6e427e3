package io.annals.setup.init;

import io.annals.base.Terminal;
import io.annals.engine.memory.Trial;
import io.annals.history.model.Event;
import io.annals.kafka.Topic;
import io.annals.kafka.Topics;
import io.annals.schema.Layout;
import io.annals.setup.Sample;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Fills in a history's entry from a sample of its topic. It turns on nothing that would leave a change out. */
final class Advisor {
    private final Entry entry;
    private final Sample sample;
    private final Function<Map<String, Object>, Trial> trial;
    private final List<Event.Change> rows;
    private final Updates updates;
    private final Map<String, Object> types = new TreeMap<>();
    private boolean offersExclusion;

    /** @param trial builds the history of the sample under the settings that it is given */
    Advisor(Entry entry, Sample sample, Function<Map<String, Object>, Trial> trial) {
        this.entry = entry;
        this.sample = sample;
        this.trial = trial;
        rows = sample.changes().stream().filter(change -> !change.deletes()).toList();
        updates = new Updates(sample.changes());
    }

    void adviseOnData() {
        Trial plain = trial.apply(Map.of());
        if (!plain.reasons().isEmpty()) {
            entry.advise("Some records would be dead letters. The first: "
                    + plain.reasons().iterator().next() + ".");
        }
        if (rows.isEmpty()) {
            entry.advise("No row could be sampled, so there is no advice on columns.");
            return;
        }
        Layout layout = rows.get(rows.size() - 1).row().layout();
        entry.advise("Sampled " + Terminal.count(sample.changes().size(), "change") + " of "
                + Terminal.count(sample.keys(), "key") + ", with "
                + updates.size() + " updates to compare. The key is " + String.join(", ", layout.key())
                + ". Tracking every column makes " + versions(Map.of()) + ".");
        if (updates.size() < Updates.ENOUGH) {
            entry.advise("That is too few updates to judge the columns by.");
        }
        List<String> columns = layout.names().stream()
                .filter(name -> !layout.key().contains(name))
                .toList();
        List<TimeColumn> times = columns.stream()
                .map(name -> new TimeColumn(name, rows, updates))
                .filter(TimeColumn::isCandidate)
                .toList();
        times.forEach(time -> time.typeHint().ifPresent(hint -> types.put(time.name(), hint)));
        if (!types.isEmpty()) {
            entry.endParagraph();
            entry.advise("The records have no schema, and these numbers look like times.");
            entry.set("column_types", types);
        }
        adviseOnNoise(
                columns.stream().filter(updates::isNoisy).toList(),
                times.stream().map(TimeColumn::name).toList());
        times.forEach(this::adviseOn);
        entry.adviseOnFirstRows();
    }

    private String versions(Map<String, Object> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        if (!types.isEmpty()) {
            all.put("column_types", types);
        }
        int count = trial.apply(all).rows().size();
        return count + (count == 1 ? " version" : " versions");
    }

    /** Offers exclude_cols. Each offer includes the noisy time columns, or those would still make every version. */
    private void adviseOnNoise(List<String> noisy, List<String> times) {
        if (noisy.isEmpty()) {
            return;
        }
        entry.endParagraph();
        List<String> others =
                noisy.stream().filter(name -> !times.contains(name)).toList();
        others.forEach(name -> entry.advise(name + " is noisy: it changes in " + updates.changing(name) + " of "
                + updates.size() + " updates, and may bloat the history."));
        entry.advise("A column in exclude_cols is stored, and makes no version by itself:");
        Stream<List<String>> singly = others.stream()
                .limit(5)
                .map(name -> noisy.stream()
                        .filter(each -> each.equals(name) || times.contains(each))
                        .toList());
        Stream.concat(singly, Stream.of(noisy))
                .distinct()
                .forEach(excluded -> entry.offer("exclude_cols", excluded, versions(Map.of("exclude_cols", excluded))));
        offersExclusion = true;
    }

    private void adviseOn(TimeColumn time) {
        String name = time.name();
        entry.endParagraph();
        List<String> doubts = time.doubts();
        doubts.forEach(doubt -> entry.advise(name + " " + doubt + "."));
        if (doubts.isEmpty()) {
            String verdict = updates.size() < Updates.ENOUGH
                    ? " may be a time of update."
                    : " can be trusted, as far as the sample shows.";
            entry.advise(name + verdict + " With it, versions start at its time in place of the commit's:");
        } else {
            entry.advise("Without updated_at, versions start at the commit's time, which is always right.");
        }
        String effect = versions(Map.of("updated_at", name)) + "; with strategy: timestamp, "
                + versions(Map.of("updated_at", name, "strategy", "timestamp"))
                + "; with stale_updated_at: ignore too, as in dbt, "
                + versions(Map.of("updated_at", name, "strategy", "timestamp", "stale_updated_at", "ignore"));
        entry.offer("updated_at", name, effect);
        time.shift()
                .filter(offset -> time.isZoneless())
                .ifPresent(offset -> entry.offer("timezone", offset.getId(), ""));
    }

    void adviseOnTopic(Topics topics, Topic topic) {
        entry.endParagraph();
        Optional<Duration> retention = topics.retention(topic.name());
        retention.ifPresent(kept -> entry.advise(topic.name() + " expires after " + Terminal.spell(kept)
                + ". A replay reaches back no further, so a change that is left untracked is then lost for good."
                + (offersExclusion ? " When in doubt, track the column." : "")));
        if (topics.isCompacted(topic)) {
            entry.advise(topic.name() + " is compacted, so Kafka may remove changes before they are read, and those"
                    + " that are left untracked are lost for good. Set its cleanup.policy to delete.");
        }
        if (topics.starts(topic).values().stream().anyMatch(start -> start > 0)) {
            entry.advise(
                    "Its start has expired, so the history would lack the rows that have not changed since. To start all the same, set this and have Debezium snapshot the table again:");
            entry.offer("allow_partial", true, "");
        }
    }
}
