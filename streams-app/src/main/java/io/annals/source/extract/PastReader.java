package io.annals.source.extract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.config.HistoryConfig;
import io.annals.deployment.Services;
import io.annals.deployment.StoredProgress;
import io.annals.deployment.source.ExtractNotes;
import io.annals.history.model.Key;
import io.annals.history.model.Settings;
import io.annals.input.debezium.ExtractRecords;
import io.annals.input.debezium.SourceSettings;
import io.annals.input.extract.KnownRows;
import io.annals.input.extract.Series;
import io.annals.kafka.Topic;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import io.annals.state.KeyEntry;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a history's last extract had. The change topic tells, and the digest in the control topic proves that nothing is missing.
 * Without that proof, or after an amendment, the history's own live keys count too, so that one which has gone is always deleted.
 */
final class PastReader {
    /** They add no key to a history. */
    private static final Set<String> ONLY_REMOVE = Set.of("prune", "erase");

    private final Services services;
    private final HistoryConfig history;
    private final Topic changes;
    private final KeyFile file;
    private final Path work;
    private boolean isFileCurrent;

    PastReader(Services services, HistoryConfig history, Topic changes, KeyFile file, Path work) {
        this.services = services;
        this.history = history;
        this.changes = changes;
        this.file = file;
        this.work = work;
    }

    Series.Past read(ExtractNotes.@Nullable Last last, Topic output) throws IOException {
        boolean isSameHistory = last == null || last.historyTopic().equals(output.id());
        boolean mayHaveOtherKeys = last == null
                || !isSameHistory
                || !ONLY_REMOVE.containsAll(services.control().commandsAfter(history.id(), output, last.amendment()));
        KnownRows.Digest wanted =
                last == null ? KnownRows.Digest.EMPTY : last.extract().digest();
        StoredProgress stored = mayHaveOtherKeys
                ? StoredProgress.read(services.cluster(), services.names(history))
                : StoredProgress.empty();
        // The state may not show the latest deletes yet, and the file has only what is left after them.
        KnownRows rows = fromFile(
                        wanted, mayHaveOtherKeys ? stored.readUpTo(changes, 0) : Long.MAX_VALUE, isSameHistory)
                .orElse(null);
        boolean isProved = rows != null;
        if (rows == null) {
            rows = new KnownRows(work);
            follow(rows, 0);
            isProved = rows.digest().equals(wanted);
        }
        if (!isProved || !isSameHistory) {
            services.messages()
                    .say(
                            "what the last extract had is not known in full, so each row of this one is held against the history");
            rows.distrust();
        }
        Collection<Layout> layouts = mayHaveOtherKeys || !isProved ? readState(rows) : List.of();
        return new Series.Past(
                last == null ? null : last.extract(),
                rows,
                sourceTypes(layouts),
                layouts.stream().findAny().map(Key::columns).orElse(List.of()));
    }

    /** Whether the file had the last extract's keys, with nothing to add. */
    boolean isFileCurrent() {
        return isFileCurrent;
    }

    /**
     * @param readFrom the change topic is read from there at the latest
     * @param isLatest whether the topic is sure to end with the extract that is wanted
     */
    private Optional<KnownRows> fromFile(KnownRows.Digest wanted, long readFrom, boolean isLatest) throws IOException {
        KnownRows rows = new KnownRows(work);
        KeyFile.Head head = file.readInto(rows, changes).orElse(null);
        if (head != null) {
            isFileCurrent = isLatest && head.digest().equals(wanted) && readFrom >= head.next();
            if (!isFileCurrent) {
                follow(rows, Math.min(head.next(), readFrom));
            }
            if (isFileCurrent || rows.digest().equals(wanted)) {
                return Optional.of(rows);
            }
        }
        rows.close();
        return Optional.empty();
    }

    private void follow(KnownRows rows, long from) {
        services.follow(changes.name(), new HashMap<>(Map.of(0, from)), record -> {
            String key = header(record, ExtractRecords.KEY_HEADER);
            String hash = header(record, ExtractRecords.HASH_HEADER);
            if (key != null) {
                rows.put(new Key(key), hash == null ? null : (Long) Long.parseUnsignedLong(hash, 16));
            }
        });
    }

    private static @Nullable String header(ConsumerRecord<byte[], byte[]> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null ? null : new String(header.value(), UTF_8);
    }

    /** Notes which keys are live, and returns the layouts that the state has. */
    private Collection<Layout> readState(KnownRows rows) {
        String topic = services.names(history).keysChangelog();
        Layouts layouts = new Layouts((id, bytes) -> {});
        Map<String, Layout> current = new LinkedHashMap<>();
        Map<Integer, Long> ends = new HashMap<>();
        // An earlier Annals wrote a layout after the states that name it.
        services.follow(topic, ends, record -> {
            if (KeyEntry.LAYOUT.isKindOf(record.key())) {
                current.compute(
                        KeyEntry.text(record.key()),
                        (id, before) -> record.value() == null ? null : layouts.load(record.value()));
            }
        });
        if (!current.isEmpty() && history.rules().hardDeletes() != Settings.HardDeletes.IGNORE) {
            KeyStateCodec codec = new KeyStateCodec(layouts);
            Topic changelog = services.cluster().topics().find(topic).orElseThrow();
            services.read(changelog, services.cluster().topics().starts(changelog), ends, record -> {
                // A seed is removed when it becomes a state. A key that is removed for good has been erased.
                boolean isSeed = KeyEntry.SEED.isKindOf(record.key());
                if (KeyEntry.STATE.isKindOf(record.key()) || (isSeed && record.value() != null)) {
                    rows.putInHistory(
                            new Key(KeyEntry.text(record.key())),
                            record.value() != null
                                    && codec.decode(record.value()).timeline().live() != null);
                }
            });
        }
        return current.values();
    }

    /** Returns the types of the columns that the history has copied from its source, under the source's names. */
    private Map<String, ColumnType> sourceTypes(Collection<Layout> layouts) {
        SourceSettings source = history.input().source();
        Map<String, ColumnType> types = new LinkedHashMap<>();
        Layout.widest(layouts).forEach((name, type) -> {
            if (source.stage().derivation(name).isEmpty()) {
                types.put(source.sourceName(name), type);
            }
        });
        return types;
    }
}
