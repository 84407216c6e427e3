package io.annals.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.history.Key;
import io.annals.history.KeyState;
import io.annals.schema.Layout;
import io.annals.state.KeyStateCodec;
import io.annals.state.Layouts;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** A partition's keys in RocksDB: "k" and the key's text hold its state; "l" and an id hold a layout. */
final class KeyStore {
    private static final String KEYS = "k";
    private static final String LAYOUTS = "l";

    private final KeyValueStore<Bytes, byte[]> store;
    private final KeyStateCodec codec;

    KeyStore(KeyValueStore<Bytes, byte[]> store, Consumer<Layout> known) {
        this.store = store;
        Layouts layouts = new Layouts((id, layout) -> store.put(entry(LAYOUTS + Long.toHexString(id)), layout));
        codec = new KeyStateCodec(layouts);
        try (KeyValueIterator<Bytes, byte[]> stored = store.prefixScan(LAYOUTS, new StringSerializer())) {
            stored.forEachRemaining(layout -> known.accept(layouts.load(layout.value)));
        }
    }

    private static Bytes entry(String name) {
        return Bytes.wrap(name.getBytes(UTF_8));
    }

    @Nullable
    KeyState find(Key key) {
        byte[] stored = store.get(entry(KEYS + key.text()));
        return stored == null ? null : codec.decode(stored);
    }

    byte[] encode(KeyState state) {
        return codec.encode(state);
    }

    void put(Key key, byte[] encoded) {
        store.put(entry(KEYS + key.text()), encoded);
    }

    /** Visits keys in order from the given one while the visitor says so. Returns the first that it did not visit. */
    Optional<String> scan(String from, BiPredicate<Key, KeyState> goOn) {
        try (KeyValueIterator<Bytes, byte[]> entries = store.range(entry(KEYS + from), entry(LAYOUTS))) {
            for (boolean going = true; entries.hasNext(); ) {
                KeyValue<Bytes, byte[]> next = entries.next();
                Key key = new Key(new String(next.key.get(), UTF_8).substring(KEYS.length()));
                if (!going) {
                    return Optional.of(key.text());
                }
                going = goOn.test(key, codec.decode(next.value));
            }
        }
        return Optional.empty();
    }
}
