package io.annals.state;

import static java.util.Objects.requireNonNull;

import io.annals.schema.Column;
import io.annals.schema.ColumnType;
import io.annals.schema.Layout;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.apache.commons.codec.digest.DigestUtils;

/** The layouts of one partition's stored rows. A row names its layout by a hash, so each layout is stored once. */
public final class Layouts {
    private final Map<Long, Layout> byId = new ConcurrentHashMap<>();
    private final Map<Layout, Long> ids = new ConcurrentHashMap<>();
    private final BiConsumer<Long, byte[]> store;

    /** @param store is given the id and the bytes of each layout that is not stored yet */
    public Layouts(BiConsumer<Long, byte[]> store) {
        this.store = store;
    }

    /** Reads a stored layout, so that rows which name it can be read. */
    public Layout load(byte[] stored) {
        Decoder in = new Decoder(stored);
        Layout layout = new Layout(
                in.list(() -> new Column(in.text(), ColumnType.parse(in.text()).orElseThrow())), in.texts());
        remember(layout, stored);
        return layout;
    }

    /** Returns the layout's id, and stores the layout if it is new. */
    public long id(Layout layout) {
        Long known = ids.get(layout);
        if (known != null) {
            return known;
        }
        // A layout's id is a hash of its bytes, so they keep the format in which they last changed.
        Encoder out = new Encoder(1);
        out.list(layout.columns(), column -> {
            out.text(column.name());
            out.text(column.type().toString());
        });
        out.texts(layout.key());
        long id = remember(layout, out.done());
        store.accept(id, out.done());
        return id;
    }

    Layout layout(long id) {
        return requireNonNull(byId.get(id), "the state names a layout that it does not hold");
    }

    private long remember(Layout layout, byte[] stored) {
        long id = ByteBuffer.wrap(DigestUtils.sha256(stored)).getLong();
        byId.put(id, layout);
        ids.put(layout, id);
        return id;
    }
}
