package io.annals.deployment;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that a reader of a history should know of: a row of annals_incidents. The control topic stores its components
 * by name, so they cannot be renamed.
 *
 * @param name its id, which is the same if it is recorded twice
 * @param from where the doubtful period starts, in the source's time, if that is known
 * @param partition with the offset, its place in the change topic
 */
public record Incident(
        String name,
        Kind kind,
        Instant at,
        String detail,
        @Nullable Instant from,
        @Nullable Instant to,
        @Nullable Integer partition,
        @Nullable Long offset) {
    public enum Kind {
        DEAD_LETTER,
        GAP,
        SETTINGS,
        AMENDMENT,
        /** A migration of the source that the history has followed. */
        SCHEMA,
        /** The history has been found to differ from its source. */
        DRIFT,
        STOP,
        /** An extract has been refused, or could not be taken. */
        EXTRACT;

        /** The first format of the control topic that has this kind. */
        long format() {
            return compareTo(AMENDMENT) <= 0 ? 1 : 2;
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static Incident now(String name, Kind kind, String detail) {
        return new Incident(name, kind, Instant.now(), detail, null, null, null, null);
    }

    public Incident between(@Nullable Instant start, @Nullable Instant end) {
        return new Incident(name, kind, at, detail, start, end, partition, offset);
    }

    /** Whether capture has found changes to be lost, and has not told until when. Other gaps have a place, or other names. */
    boolean isOpenGap() {
        return kind == Kind.GAP && to == null && partition == null && name.startsWith(kind.label());
    }

    public Incident placed(int inPartition, long atOffset) {
        return new Incident(name, kind, at, detail, from, to, inPartition, atOffset);
    }
}
