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
 * @param held under order_by: valid_time, all that delete, since a late row can come before any
 */
public record Truncates(int count, List<Event.Truncate> unswept, Marks marks, List<Event.Truncate> held) {
    public static final Truncates NONE = new Truncates(0, List.of(), Marks.NONE, List.of());

    public boolean isResent(Event.Truncate truncate) {
        return held.isEmpty()
                ? marks.cover(
                        Operation.TRUNCATE,
                        truncate.position(),
                        truncate.origin().time())
                : held.stream().anyMatch(known -> known.moment().equals(truncate.moment()));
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

    /** Whether a truncate with the change's own time comes after it in the source. */
    public boolean followAtOnce(Event.Change change) {
        return held.stream()
                .anyMatch(truncate -> truncate.origin().time().equals(change.time())
                        && change.moment().isBefore(truncate.moment()));
    }

    /** Knows the truncate from now on, and offers it to no key. */
    public Truncates past(Event.Truncate truncate) {
        return new Truncates(
                count,
                unswept,
                marks.advance(
                        Operation.TRUNCATE,
                        truncate.position(),
                        truncate.origin().time()),
                held);
    }

    public Truncates swept() {
        return new Truncates(count, List.of(), marks, held);
    }

    Truncates after(Event.Truncate truncate, Settings settings) {
        Truncates past = past(truncate);
        return settings.truncatesDelete()
                ? new Truncates(
                        count + 1,
                        with(unswept, truncate),
                        past.marks,
                        settings.validTime() == null ? held : with(held, truncate))
                : past;
    }

    private static List<Event.Truncate> with(List<Event.Truncate> truncates, Event.Truncate next) {
        return Stream.concat(truncates.stream(), Stream.of(next)).toList();
    }

    boolean anyAfter(Instant time) {
        return marks.marks().stream().anyMatch(mark -> mark.time().isAfter(time));
    }

    List<Event.Truncate> after(int offered) {
        return unswept.subList(Math.max(0, unswept.size() - (count - offered)), unswept.size());
    }
}
