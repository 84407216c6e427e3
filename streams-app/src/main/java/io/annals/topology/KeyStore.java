package io.annals.topology;

import io.annals.history.Key;
import io.annals.history.KeyState;
import io.annals.schema.Layout;
import io.annals.state.KeyEntry;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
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

    KeyStore(KeyValueStore<Bytes, byte[]> store, Consumer<Layout> known) {
        this.store = store;
        Layouts layouts = new Layouts((id, layout) -> store.put(entry(KeyEntry.LAYOUT, Long.toHexString(id)), layout));
        codec = new KeyStateCodec(layouts);
        try (KeyValueIterator<Bytes, byte[]> stored =
                store.prefixScan(KeyEntry.LAYOUT.name(""), new ByteArraySerializer())) {
            stored.forEachRemaining(layout -> known.accept(layouts.load(layout.value)));
        }
    }

    private static Bytes entry(KeyEntry kind, String text) {
        return Bytes.wrap(kind.name(text));
    }

    @Nullable
    KeyState find(KeyEntry kind, Key key) {
        byte[] stored = store.get(entry(kind, key.text()));
        return stored == null ? null : codec.decode(stored);
    }

    byte[] encode(KeyState state) {
        return codec.encode(state);
    }

    void put(Key key, byte[] encoded) {
        store.put(entry(KeyEntry.STATE, key.text()), encoded);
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
