package io.annals.inspect.query;

import io.annals.base.Problem;
import io.annals.schema.BadRecord;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.TextValues;
import io.annals.schema.Times;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;

/** Reads a moment as a person gives it. */
public final class When {
    private When() {}

    /** The name is the option's or parameter's, for the message. A time without an offset is in UTC. */
    public static Instant read(String name, String text) {
        try {
            Instant moment = text.strip().equalsIgnoreCase("now")
                    ? now()
                    : (Instant) TextValues.read(ColumnType.of(Kind.TIMESTAMPTZ), asIso(text), ZoneOffset.UTC);
            return Times.storable(moment);
        } catch (BadRecord | DateTimeException unfit) {
            throw Problem.usage(name + " is \"" + text
                    + "\", but must be a time such as 2026-03-01, 2026-03-01T12:00 or 2026-03-01T12:00+01:00");
        }
    }

    /** Takes an hour of one digit, the word UTC, and an offset whose + an address has turned into a space. */
    private static String asIso(String typed) {
        return typed.strip()
                .replaceFirst("(?i)\\s*(UTC|GMT)$", "")
                .replaceFirst("(?<=\\d)(?:\\s+|T)(\\d):", "T0$1:")
                .replaceFirst("(?<=-\\d\\d)\\s+(?=\\d\\d:)", "T")
                .replaceFirst("(:[\\d.]+) (\\d\\d(:?\\d\\d)?)$", "$1+$2");
    }

    public static Instant now() {
        return Times.storable(Instant.now());
    }
}
