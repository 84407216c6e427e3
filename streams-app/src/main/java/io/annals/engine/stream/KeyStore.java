package io.annals.engine.stream;

import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.Result;
import io.annals.history.model.RetainedChange;
import io.annals.history.model.RetainedChanges;
import io.annals.history.model.RetainedId;
import io.annals.history.order.SortKey;
import io.annals.schema.Layout;
import io.annals.state.KeyEntry;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import io.annals.state.RetainedCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** A partition's keys in RocksDB, as {@link KeyEntry} names them. */
final class KeyStore {

    private final KeyValueStore<Bytes, byte[]> store;
    private final KeyStateCodec codec;
    private final RetainedCodec retainedCodec;
    private final boolean hasSeeds;
    private final RecentEntries recent;

    /** Null unless it has the name of every state. */
    private final @Nullable WrittenNames written;

    /** @param heapBytes what it may use to ask RocksDB less often */
    KeyStore(KeyValueStore<Bytes, byte[]> store, long heapBytes, Consumer<Layout> known) {
        this.store = store;
        written = hasAny(store, KeyEntry.STATE) ? null : new WrittenNames(heapBytes / 8);
        recent = new RecentEntries(written == null ? heapBytes : heapBytes - heapBytes / 8);
        Layouts layouts = new Layouts((id, layout) -> store.put(entry(KeyEntry.LAYOUT, Long.toHexString(id)), layout));
        codec = new KeyStateCodec(layouts);
        retainedCodec = new RetainedCodec(codec);
        try (KeyValueIterator<Bytes, byte[]> stored =
                store.prefixScan(KeyEntry.LAYOUT.name(""), new ByteArraySerializer())) {
            stored.forEachRemaining(layout -> known.accept(layouts.load(layout.value)));
        }
        hasSeeds = hasAny(store, KeyEntry.SEED);
    }

    private static boolean hasAny(KeyValueStore<Bytes, byte[]> store, KeyEntry kind) {
        try (KeyValueIterator<Bytes, byte[]> entries = store.prefixScan(kind.name(""), new ByteArraySerializer())) {
            return entries.hasNext();
        }
    }

    private static Bytes entry(KeyEntry kind, String text) {
        return Bytes.wrap(kind.name(text));
    }

    @Nullable
    KeyState find(Key key) {
        return find(KeyEntry.STATE, key);
    }

    /**
     * A state that an amendment put in every partition, because it did not know the key's. Tasks start anew after an
     * amendment, so a store without seeds need not be asked, which saves a slow miss.
     */
    @Nullable
    KeyState findSeed(Key key) {
        return hasSeeds ? find(KeyEntry.SEED, key) : null;
    }

    private @Nullable KeyState find(KeyEntry kind, Key key) {
        Bytes name = entry(kind, key.text());
        if (kind == KeyEntry.STATE && written != null && !written.mayHave(name.get())) {
            return null;
        }
        byte[] remembered = recent.get(name.get());
        byte[] stored = remembered != null ? remembered : store.get(name);
        return stored == null ? null : codec.decode(stored);
    }

    RetainedChanges retained(Key key) {
        return new RetainedChanges() {
            @Override
            public @Nullable RetainedChange first(RetainedId from) {
                return next(store.range(name(key, from), name(key, new RetainedId(from.group(), SortKey.LAST))));
            }

            @Override
            public @Nullable RetainedChange last(RetainedId upTo) {
                return next(
                        store.reverseRange(name(key, new RetainedId(upTo.group(), SortKey.FIRST)), name(key, upTo)));
            }
        };
    }

    private static Bytes name(Key key, RetainedId id) {
        return Bytes.wrap(RetainedCodec.name(key, id));
    }

    private @Nullable RetainedChange next(KeyValueIterator<Bytes, byte[]> entries) {
        try (entries) {
            KeyValue<Bytes, byte[]> entry = entries.hasNext() ? entries.next() : null;
            return entry == null ? null : retainedCodec.decode(entry.key.get(), entry.value);
        }
    }

    /** The entries that store a result. A null value removes one. */
    List<KeyValue<Bytes, byte[]>> encode(Result result) {
        List<KeyValue<Bytes, byte[]>> entries = new ArrayList<>(2);
        result.states()
                .forEach((key, state) ->
                        entries.add(KeyValue.pair(entry(KeyEntry.STATE, key.text()), codec.encode(state))));
        result.retained()
                .forEach((key, edits) -> edits.forEach((id, change) -> entries.add(KeyValue.pair(
                        name(key, id), change.map(retainedCodec::encode).orElse(null)))));
        return entries;
    }

    void put(List<KeyValue<Bytes, byte[]>> entries) {
        for (KeyValue<Bytes, byte[]> entry : entries) {
            store.put(entry.key, entry.value);
            if (KeyEntry.STATE.isKindOf(entry.key.get())) {
                recent.put(entry.key.get(), entry.value);
                if (written != null) {
                    written.add(entry.key.get());
                }
            }
        }
    }

    /** Visits keys in order from the given one while the visitor says so. Returns the first that it did not visit. */
    Optional<String> scan(String from, BiPredicate<Key, KeyState> goOn) {
        try (KeyValueIterator<Bytes, byte[]> entries =
                store.range(entry(KeyEntry.STATE, from), entry(KeyEntry.LAYOUT, ""))) {
            for (boolean going = true; entries.hasNext(); ) {
                KeyValue<Bytes, byte[]> next = entries.next();
                Key key = new Key(KeyEntry.text(next.key.get()));
                if (!going) {
                    return Optional.of(key.text());
                }
                going = goOn.test(key, codec.decode(next.value));
            }
        }
        return Optional.empty();
    }
}
