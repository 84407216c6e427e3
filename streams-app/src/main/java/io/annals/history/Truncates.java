package io.annals.history;

import io.annals.schema.Operation;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * A partition's truncates. A key takes those that it has missed when its next record comes or a sweep reaches it,
 * with the same result either way, so a sweep can go in steps between other records.
 *
 * @param unswept the last of the count, which some live key may not have been offered yet
 */
public record Truncates(int count, List<Event.Truncate> unswept, Marks marks) {
    public static final Truncates NONE = new Truncates(0, List.of(), Marks.NONE);

    public boolean isResent(Event.Truncate truncate) {
        return marks.cover(
                Operation.TRUNCATE, truncate.position(), truncate.origin().time());
    }

    /** Whether the source made this change before a truncate that has been applied. */
    public boolean follow(Event.Change change) {
        return marks.marks().stream()
                .anyMatch(mark -> change.moment()
                        .isBefore(new Moment(
                                mark.time(),
                                new Position(
                                        mark.stream(),
                                        mark.position()
                                                .subList(0, mark.position().size() - 1)))));
    }

    /** Knows the truncate from now on, and offers it to no key. */
    public Truncates past(Event.Truncate truncate) {
        return after(truncate, false);
    }

    public Truncates swept() {
        return new Truncates(count, List.of(), marks);
    }

    Truncates after(Event.Truncate truncate, boolean deletes) {
        Marks advanced = marks.advance(
                Operation.TRUNCATE, truncate.position(), truncate.origin().time());
        return deletes
                ? new Truncates(
                        count + 1,
                        Stream.concat(unswept.stream(), Stream.of(truncate)).toList(),
                        advanced)
                : new Truncates(count, unswept, advanced);
    }

    boolean anyAfter(Instant time) {
        return marks.marks().stream().anyMatch(mark -> mark.time().isAfter(time));
    }

    List<Event.Truncate> after(int offered) {
        return unswept.subList(Math.max(0, unswept.size() - (count - offered)), unswept.size());
    }
}
