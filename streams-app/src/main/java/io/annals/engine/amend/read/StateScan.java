package io.annals.engine.amend.read;

import static java.util.Objects.requireNonNull;

import io.annals.deployment.HistoryNames;
import io.annals.deployment.Services;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.RetainedChange;
import io.annals.history.model.RetainedId;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rebuild.Renamer;
import io.annals.schema.Layout;
import io.annals.schema.Row;
import io.annals.schema.Version;
import io.annals.state.KeyEntry;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import io.annals.state.RetainedCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Reads the changelog of a history's keys into the sorter, and makes the records that change it. */
public final class StateScan {
    private final Services services;
    private final String topic;
    private final KeySorter sorter;
    private final Renamer renamer;
    private final Map<Integer, Long> next = new HashMap<>();
    private final Map<String, Layout> stored = new LinkedHashMap<>();
    private final Map<String, Set<Integer>> layoutHomes = new HashMap<>();
    private final Layouts read = new Layouts((id, layout) -> {});
    private final KeyStateCodec reader = new KeyStateCodec(read);
    private final RetainedCodec retainedReader = new RetainedCodec(reader);

    /** The layouts that the state has once it is amended, by their ids. */
    private final Map<String, byte[]> layoutEntries = new ConcurrentSkipListMap<>();

    private final Layouts written = new Layouts((id, layout) -> layoutEntries.put(Long.toHexString(id), layout));
    private final KeyStateCodec codec = new KeyStateCodec(written);
    private final RetainedCodec retainedCodec = new RetainedCodec(codec);

    StateScan(Services services, HistoryNames names, KeySorter sorter, Renamer renamer) {
        this.services = services;
        this.sorter = sorter;
        this.renamer = renamer;
        topic = names.keysChangelog();
    }

    void catchUp() {
        services.follow(topic, next, record -> {
            KeyEntry kind = KeyEntry.of(record.key());
            String text = KeyEntry.text(record.key());
            if (kind == KeyEntry.LAYOUT) {
                Set<Integer> homes = layoutHomes.computeIfAbsent(text, unused -> new HashSet<>());
                if (record.value() == null) {
                    homes.remove(record.partition());
                } else {
                    homes.add(record.partition());
                    stored.put(text, read.load(record.value()));
                }
            } else if (kind == KeyEntry.RETAINED) {
                sorter.putRetained(record.partition(), record.key(), record.value());
            } else {
                sorter.putState(new Key(text), kind, record.partition(), record.value());
            }
        });
        stored.keySet().removeIf(id -> requireNonNull(layoutHomes.get(id)).isEmpty());
    }

    /** Reads the whole changelog for the layouts that it has now, and sorts nothing. */
    Collection<Layout> peekLayouts() {
        Map<Map.Entry<Integer, String>, Layout> found = new LinkedHashMap<>();
        services.follow(topic, new HashMap<>(), record -> {
            if (KeyEntry.LAYOUT.isKindOf(record.key())) {
                found.compute(
                        Map.entry(record.partition(), KeyEntry.text(record.key())),
                        (place, before) -> record.value() == null ? null : read.load(record.value()));
            }
        });
        return found.values();
    }

    /** The layouts that the state has now. */
    Collection<Layout> layouts() {
        return stored.values();
    }

    /** Null also when the key has only been deleted. */
    @Nullable
    Row lastRow(Key key) {
        byte[] own = sorter.first(key, KeyEntries.Part.STATES);
        byte[] state = own != null ? own : sorter.first(key, KeyEntries.Part.SEEDS);
        return state == null ? null : KeyState.lastRowOf(reader.decode(state));
    }

    /** The key as it is, given its versions. */
    KeyRecord current(KeyData data, List<Version> versions) {
        KeyData.Stored state =
                data.ownState().or(() -> data.states().stream().findAny()).orElse(null);
        Map<RetainedId, RetainedChange> retained = new HashMap<>();
        data.retained().stream()
                .filter(entry -> state != null && entry.partition() == state.partition())
                .forEach(entry -> retained.put(
                        RetainedCodec.id(entry.name()), retainedReader.decode(entry.name(), entry.value())));
        return new KeyRecord(versions, state == null ? null : reader.decode(state.value()), retained);
    }

    /** The records that leave these retained changes in this partition and no other. A null partition means all. */
    public List<ProducerRecord<byte[], byte[]>> replace(
            KeyData data, Map<RetainedId, RetainedChange> retained, @Nullable Integer partition, int partitions) {
        Map<Map.Entry<Integer, RetainedId>, byte[]> lacking = new LinkedHashMap<>();
        retained.forEach((id, change) -> {
            byte[] value = retainedCodec.encode(change);
            targets(partition, partitions).stream().forEach(target -> lacking.put(Map.entry(target, id), value));
        });
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (KeyData.RetainedEntry stored : data.retained()) {
            Map.Entry<Integer, RetainedId> where = Map.entry(stored.partition(), RetainedCodec.id(stored.name()));
            if (!lacking.containsKey(where)) {
                records.add(new ProducerRecord<>(topic, stored.partition(), stored.name(), null));
            } else if (Arrays.equals(lacking.get(where), stored.value())) {
                lacking.remove(where);
            }
        }
        lacking.forEach((where, value) -> records.add(
                new ProducerRecord<>(topic, where.getKey(), RetainedCodec.name(data.key(), where.getValue()), value)));
        return records;
    }

    private static BitSet targets(@Nullable Integer partition, int partitions) {
        BitSet targets = new BitSet();
        targets.set(partition == null ? 0 : partition, partition == null ? partitions : partition + 1);
        return targets;
    }

    /** The records that leave this state in this partition and no other. A null partition means a seed in each. */
    public List<ProducerRecord<byte[], byte[]>> replace(
            KeyData data, @Nullable KeyState state, @Nullable Integer partition, int partitions) {
        KeyEntry kind = partition == null ? KeyEntry.SEED : KeyEntry.STATE;
        String key = data.key().text();
        byte[] value = state == null ? null : codec.encode(state);
        BitSet lacking = state == null ? new BitSet() : targets(partition, partitions);
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (KeyData.Stored stored : data.states()) {
            if (stored.kind() != kind || !lacking.get(stored.partition())) {
                records.add(new ProducerRecord<>(
                        topic, stored.partition(), stored.kind().name(key), null));
            } else if (Arrays.equals(stored.value(), value)) {
                lacking.clear(stored.partition());
            }
        }
        lacking.stream().forEach(target -> records.add(new ProducerRecord<>(topic, target, kind.name(key), value)));
        return records;
    }

    /** The records that give every partition every layout, since any state may have moved to it. */
    public List<ProducerRecord<byte[], byte[]>> spreadLayouts(int partitions) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        stored.values().forEach(layout -> written.id(renamer.of(layout)));
        layoutEntries.forEach((id, layout) -> IntStream.range(0, partitions)
                .filter(partition -> !layoutHomes.getOrDefault(id, Set.of()).contains(partition))
                .forEach(partition ->
                        records.add(new ProducerRecord<>(topic, partition, KeyEntry.LAYOUT.name(id), layout))));
        return records;
    }

    /** The records that remove the layouts with former names. Called after {@link #spreadLayouts}. */
    public List<ProducerRecord<byte[], byte[]>> removeFormerLayouts() {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        layoutHomes.forEach((id, homes) -> homes.stream()
                .filter(home -> !layoutEntries.containsKey(id))
                .forEach(home -> records.add(new ProducerRecord<>(topic, home, KeyEntry.LAYOUT.name(id), null))));
        return records;
    }
}
