package io.annals.state;

import io.annals.history.Event;
import io.annals.schema.Operation;
import io.annals.schema.Origin;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import io.annals.schema.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rows, versions and changes as bytes that only this instance can read, for work that is larger than memory. */
public final class ScratchCodec {
    private final KeyStateCodec states = new KeyStateCodec(new Layouts((id, layout) -> {}));
    private final List<TableLayout> tables = new ArrayList<>();
    private final Map<TableLayout, Integer> tableNumbers = new HashMap<>();

    public KeyStateCodec states() {
        return states;
    }

    public byte[] encode(TableRow row) {
        Encoder out = new Encoder();
        out.number(tableNumbers.computeIfAbsent(row.table(), table -> {
            tables.add(table);
            return tables.size() - 1;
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
        states.write(out, version);
        out.optional(version.validTo(), out::instant);
        return out.done();
    }

    public Version version(byte[] stored) {
        Decoder in = new Decoder(stored);
        return states.version(in).closedAt(in.optional(in::instant));
    }

    /** A change or a null record. */
    public byte[] encode(Event.Located event) {
        Encoder out = new Encoder();
        KeyStateCodec.write(out, event.origin());
        out.flag(event instanceof Event.NullRecord);
        if (event instanceof Event.NullRecord record) {
            states.write(out, record.key());
        } else if (event instanceof Event.Change change) {
            out.text(change.operation().code());
            states.write(out, change.row());
            out.texts(change.unavailable());
            out.flag(change.inferred());
            out.optional(change.position(), position -> KeyStateCodec.write(out, position));
            out.optional(change.move(), move -> out.optional(move.from(), from -> states.write(out, from)));
            out.optional(change.claim(), claim -> {
                out.number(claim.before());
                out.number(claim.after());
                out.flag(claim.certain());
            });
        }
        return out.done();
    }

    public Event.Located event(byte[] stored) {
        Decoder in = new Decoder(stored);
        Origin origin = KeyStateCodec.origin(in);
        return in.flag()
                ? new Event.NullRecord(states.row(in), origin)
                : new Event.Change(
                        Operation.of(in.text()),
                        states.row(in),
                        in.texts(),
                        in.flag(),
                        origin,
                        in.optional(() -> KeyStateCodec.position(in)),
                        in.optional(() -> new Event.Move(in.optional(() -> states.row(in)))),
                        in.optional(() -> new Event.Claim(in.number(), in.number(), in.flag())));
    }
}
