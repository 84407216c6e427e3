package io.annals.state;

import io.annals.history.model.Event;
import io.annals.schema.Version;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Rows, versions and changes as bytes that only this instance can read, for work that is larger than memory. For many threads. */
public final class ScratchCodec {
    private final KeyStateCodec states = new KeyStateCodec(new Layouts((id, layout) -> {}));
    private final List<TableLayout> tables = new CopyOnWriteArrayList<>();
    private final Map<TableLayout, Integer> tableNumbers = new ConcurrentHashMap<>();

    public KeyStateCodec states() {
        return states;
    }

    public byte[] encode(TableRow row) {
        Encoder out = new Encoder();
        out.number(tableNumbers.computeIfAbsent(row.table(), table -> {
            tables.add(table);
            return tables.indexOf(table);
        }));
        states.write(out, row.row());
        return out.done();
    }

    public TableRow tableRow(byte[] stored) {
        Decoder in = new Decoder(stored);
        return new TableRow(tables.get(in.integer()), states.row(in));
    }

    public byte[] encode(Version version) {
        Encoder out = new Encoder();
        states.write(out, version, null);
        out.optional(version.validTo(), out::instant);
        return out.done();
    }

    public Version version(byte[] stored) {
        Decoder in = new Decoder(stored);
        return states.version(in, null).closedAt(in.optional(in::instant));
    }

    /** Takes a change or a null record, but no truncate. */
    public byte[] encode(Event.Located event) {
        Encoder out = new Encoder();
        out.flag(event instanceof Event.NullRecord);
        if (event instanceof Event.NullRecord record) {
            states.write(out, record.key());
            KeyStateCodec.write(out, record.origin());
        } else if (event instanceof Event.Change change) {
            states.write(out, change);
        }
        return out.done();
    }

    public Event.Located event(byte[] stored) {
        Decoder in = new Decoder(stored);
        return in.flag() ? new Event.NullRecord(states.row(in), KeyStateCodec.origin(in)) : states.change(in);
    }
}
