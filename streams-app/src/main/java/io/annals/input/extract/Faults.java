package io.annals.input.extract;

import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.input.rows.RowSource;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Gathers why an extract is refused: how often each kind of fault was met, and its first places. */
final class Faults {
    private static final int SHOWN = 10;

    enum Kind {
        BAD_ROW("cannot be read"),
        NO_KEY("without a key"),
        REPEATED_KEY("with a key that another row has");

        private final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    private final RowSource source;
    private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
    private final NavigableMap<Long, String> first = new TreeMap<>();
    private final List<String> ofWhole = new ArrayList<>();
    private final List<String> examples = new ArrayList<>();

    Faults(RowSource source) {
        this.source = source;
    }

    /** The reason may quote a value. */
    void add(Kind kind, long number, String reason) {
        counts.merge(kind, 1L, Long::sum);
        first.putIfAbsent(number, reason);
        if (first.size() > SHOWN) {
            first.pollLastEntry();
        }
    }

    /** A fault of the extract as a whole. Its words are stored, so they must quote no value. */
    void add(String fault) {
        ofWhole.add(fault);
    }

    /** A line for the message that is not stored. */
    void show(String example) {
        examples.add(example);
    }

    boolean hasRowsAtFault() {
        return !counts.isEmpty();
    }

    void throwIfAny() {
        if (counts.isEmpty() && ofWhole.isEmpty()) {
            return;
        }
        String refusal = Stream.concat(
                        ofWhole.stream(),
                        counts.entrySet().stream()
                                .map(count -> "it has " + Terminal.count(count.getValue(), "row")
                                        + (count.getKey() == Kind.BAD_ROW ? " that " : " ") + count.getKey().words))
                .collect(joining("; "));
        List<String> lines = new ArrayList<>(List.of(refusal));
        first.forEach((number, reason) -> lines.add("  " + source.place(number) + ": " + Terminal.plain(reason)));
        examples.forEach(example -> lines.add("  " + Terminal.plain(example)));
        throw Problem.stop(String.join("\n", lines))
                .summarized(refusal
                        + (first.isEmpty()
                                ? ""
                                : first.keySet().stream().map(source::place).collect(joining("; ", ". See ", ""))));
    }
}
