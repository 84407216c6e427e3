package io.annals.amend;

import io.annals.history.Key;
import io.annals.history.KeyState;
import io.annals.schema.Layout;
import io.annals.state.KeyEntry;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import io.annals.topology.HistoryNames;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Follows the changelog of a history's keys, files their states, and reads and writes those. */
final class StoredKeys {
    private final Site site;
    private final String topic;
    private final Folders folders;
    private final Consumer<Layout> known;
    private final Map<Integer, Long> next = new HashMap<>();
    private final Map<String, byte[]> layoutEntries = new TreeMap<>();
    private final Map<String, Set<Integer>> layoutHomes = new HashMap<>();
    private final Layouts layouts = new Layouts((id, layout) -> layoutEntries.put(Long.toHexString(id), layout));
    private final KeyStateCodec codec = new KeyStateCodec(layouts);

    StoredKeys(Site site, HistoryNames names, Folders folders, Consumer<Layout> known) {
        this.site = site;
        this.folders = folders;
        this.known = known;
        topic = names.keysChangelog();
    }

    void catchUp() {
        site.follow(topic, next, record -> {
            KeyEntry kind = KeyEntry.of(record.key());
            String text = KeyEntry.text(record.key());
            if (kind == KeyEntry.LAYOUT) {
                known.accept(layouts.load(record.value()));
                layoutEntries.put(text, record.value());
                layoutHomes.computeIfAbsent(text, unused -> new HashSet<>()).add(record.partition());
            } else {
                folders.putState(new Key(text), kind, record.partition(), record.value());
            }
        });
    }

    @Nullable
    KeyState state(Folder folder) {
        return folder.settled()
                .or(() -> folder.states().stream().findAny())
                .map(stored -> codec.decode(stored.value()))
                .orElse(null);
    }

    /** The records that leave the key with this state in this partition, or as a seed in all if that is null, and nowhere else. */
    List<ProducerRecord<byte[], byte[]>> replace(
            Folder folder, @Nullable KeyState state, @Nullable Integer partition, int partitions) {
        KeyEntry kind = partition == null ? KeyEntry.SEED : KeyEntry.STATE;
        byte[] value = state == null ? null : codec.encode(state);
        BitSet lacking = new BitSet();
        if (state != null) {
            lacking.set(partition == null ? 0 : partition, partition == null ? partitions : partition + 1);
        }
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (Folder.Stored stored : folder.states()) {
            if (stored.kind() != kind || !lacking.get(stored.partition())) {
                records.add(new ProducerRecord<>(
                        topic,
                        stored.partition(),
                        stored.kind().name(folder.key().text()),
                        null));
            } else if (Arrays.equals(stored.value(), value)) {
                lacking.clear(stored.partition());
            }
        }
        lacking.stream()
                .forEach(target -> records.add(new ProducerRecord<>(
                        topic, target, kind.name(folder.key().text()), value)));
        return records;
    }

    /** The records that give every partition every layout, since any state may have moved to it. */
    List<ProducerRecord<byte[], byte[]>> spreadLayouts(int partitions) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        layoutEntries.forEach((id, layout) -> IntStream.range(0, partitions)
                .filter(partition -> !layoutHomes.getOrDefault(id, Set.of()).contains(partition))
                .forEach(partition ->
                        records.add(new ProducerRecord<>(topic, partition, KeyEntry.LAYOUT.name(id), layout))));
        return records;
    }
}
