package io.annals.history;

import io.annals.schema.Operation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How far each stream of events has come, which tells a resent event from a new one. */
public record Marks(List<Mark> marks) {
    public static final Marks NONE = new Marks(List.of());
    /** Far more than failovers leave. It bounds the state of a source whose positions keep falling. */
    private static final int MAX_MARKS = 16;

    /**
     * The mark of one server's changes, or of snapshot reads.
     *
     * @param position that of the last event that was not resent
     * @param time the highest of any event
     */
    public record Mark(String stream, List<Long> position, Instant time) {}

    boolean cover(Operation operation, @Nullable Position position, Instant time) {
        if (position == null) {
            return false;
        }
        String stream = stream(operation, position);
        List<Long> ranked = ranked(operation, position);
        for (Mark mark : marks) {
            if (mark.stream.equals(stream) && !time.isAfter(mark.time) && compare(ranked, mark.position) <= 0) {
                return true;
            }
        }
        return false;
    }

    /** When the position goes back, the old mark stays until it is passed again: its events may yet be resent. */
    Marks advance(Operation operation, @Nullable Position position, Instant time) {
        if (position == null) {
            return this;
        }
        String stream = stream(operation, position);
        List<Long> ranked = ranked(operation, position);
        List<Mark> advanced = new ArrayList<>(marks.size() + 1);
        Instant highest = time;
        for (Mark mark : marks) {
            if (!mark.stream.equals(stream) || compare(mark.position, ranked) > 0) {
                advanced.add(mark);
            } else if (mark.time.isAfter(highest)) {
                highest = mark.time;
            }
        }
        advanced.add(new Mark(stream, ranked, highest));
        return new Marks(advanced.subList(Math.max(0, advanced.size() - MAX_MARKS), advanced.size()));
    }

    /** These, and the other's for the streams that these lack. */
    public Marks orElse(Marks other) {
        return new Marks(Stream.concat(
                        other.marks.stream()
                                .filter(theirs -> marks.stream().noneMatch(own -> own.stream.equals(theirs.stream))),
                        marks.stream())
                .toList());
    }

    /** A snapshot's position and time can be ahead of changes that are still to come, so reads are marked apart. */
    private static String stream(Operation operation, Position position) {
        return operation == Operation.READ ? "r" : position.server();
    }

    /** At one position a delete comes first. */
    private static List<Long> ranked(Operation operation, Position position) {
        List<Long> parts = new ArrayList<>(position.parts());
        parts.add(operation.deletes() ? 0L : 1L);
        return parts;
    }

    static int compare(List<Long> one, List<Long> other) {
        for (int i = 0; i < Math.min(one.size(), other.size()); i++) {
            int order = one.get(i).compareTo(other.get(i));
            if (order != 0) {
                return order;
            }
        }
        return Integer.compare(one.size(), other.size());
    }
}
