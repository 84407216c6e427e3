package io.annals.state;

import io.annals.history.Event;
import io.annals.history.Truncates;

/**
 * A partition's truncates, and how far the sweep that applies them has come.
 *
 * @param nextKey where it goes on; empty at its start
 */
public record Sweep(Truncates truncates, String nextKey) {
    public static final String ENTRY = "sweep";
    public static final Sweep NONE = new Sweep(Truncates.NONE, "");

    public boolean isDone() {
        return truncates.unswept().isEmpty();
    }

    public byte[] encode() {
        Encoder out = new Encoder();
        out.number(truncates.count());
        out.list(truncates.unswept(), truncate -> {
            KeyStateCodec.write(out, truncate.origin());
            out.optional(truncate.position(), position -> KeyStateCodec.write(out, position));
        });
        KeyStateCodec.write(out, truncates.marks());
        out.text(nextKey);
        return out.done();
    }

    public static Sweep decode(byte[] stored) {
        Decoder in = new Decoder(stored);
        Truncates truncates = new Truncates(
                in.integer(),
                in.list(() ->
                        new Event.Truncate(KeyStateCodec.origin(in), in.optional(() -> KeyStateCodec.position(in)))),
                KeyStateCodec.marks(in));
        return new Sweep(truncates, in.text());
    }
}
