package io.annals.inspect.query;

import io.annals.base.Style;
import io.annals.base.Terminal;
import io.annals.inspect.passage.Passage;
import io.annals.schema.PgText;
import io.annals.schema.Times;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A timeline for a person to read, oldest first. Every value passes through {@link Terminal#plain}. */
record TimelineText(KeyTimeline timeline, boolean colour, PrintWriter out) {
    /** Text that would be invisible without quotes, or pass for a NULL, an unknown value or a change. */
    private static final Pattern NEEDS_QUOTES = Pattern.compile("^$|^[\\s\"]|\\s$|^NULL$|^unknown$| -> ");

    private static final Pattern ODD_BLANK = Pattern.compile("[\\p{Z}\\p{Cf}&&[^ ]]");

    void print() {
        out.println(styled(Style.BOLD, timeline.history() + " " + timeline.key())
                + (timeline.asOf() == null ? "" : " as of " + time(timeline.asOf()))
                + (timeline.recordedAt() == null ? "" : ", as believed at " + time(timeline.recordedAt()))
                + styled(Style.DIM, " (times in UTC)"));
        int nameWidth = timeline.columns().stream()
                .mapToInt(field -> Terminal.plain(field.name()).length())
                .max()
                .orElse(0);
        List<KeyVersion> versions = timeline.versions();
        for (int i = versions.size() - 1; i >= 0; i--) {
            print(versions.get(i), i == versions.size() - 1, nameWidth);
        }
        printEnd();
        printIncidents();
        String completeness = timeline.completeThrough() == null
                ? "How far the table is complete is not known yet."
                : "The table is complete through " + time(timeline.completeThrough()) + ".";
        out.println();
        out.println(styled(Style.DIM, completeness));
    }

    private void print(KeyVersion version, boolean first, int nameWidth) {
        if (version.gapFrom() != null) {
            out.println("\n" + styled(Style.YELLOW, span(version.gapFrom(), version.validFrom()) + "  no row"));
        }
        String event = version.event().name().toLowerCase(Locale.ROOT).replace('_', ' ');
        String inForce = timeline.asOf() == null ? ", current" : ", in force";
        Instant recorded = version.recordedFrom();
        out.println("\n" + styled(Style.BOLD, span(version.validFrom(), version.validTo())) + "  "
                + styled(version.isDeleted() ? Style.RED : Style.GREEN, event)
                + (version.inForce() ? inForce : "")
                + (version.validFrom().equals(version.validTo()) ? ", never in force" : "")
                + (recorded == null ? "" : styled(Style.DIM, ", recorded " + time(recorded))));
        boolean whole = !version.isDeleted() && (first || version.event() != KeyVersion.Event.CHANGED);
        for (Field field : timeline.columns()) {
            Optional<ColumnDifference> difference = version.differences().stream()
                    .filter(each -> each.column().equals(field.name()))
                    .findAny();
            String name = "    " + StringUtils.rightPad(Terminal.plain(field.name()), nameWidth) + "  ";
            String value = version.unknownColumns().contains(field.name())
                    ? "unknown"
                    : spelt(version.values().get(field.name()));
            if (difference.isPresent() && !difference.get().passages().isEmpty()) {
                print(difference.get(), name);
            } else if (difference.isPresent()) {
                out.println(name + styled(Style.RED, spelt(difference.get().before())) + " -> "
                        + styled(Style.GREEN, value));
            } else if (whole) {
                out.println(name + Terminal.plain(value));
            }
        }
    }

    private void print(ColumnDifference difference, String name) {
        String start = name;
        for (Passage passage : difference.passages()) {
            out.println(start + (passage.path() == null ? "" : Terminal.plain(passage.path()) + ": ")
                    + styled(Style.RED, side(passage, passage.before())) + " -> "
                    + styled(Style.GREEN, side(passage, passage.after())));
            start = " ".repeat(name.length());
        }
        if (difference.passageCount() > difference.passages().size()) {
            out.println(start + "and "
                    + (difference.passageCount() - difference.passages().size()) + " more");
        }
    }

    /** What differs in a text is put in brackets, with its spaces as dots. */
    private static String side(Passage passage, @Nullable String own) {
        if (own == null) {
            return "(none)";
        }
        boolean isWhole = passage.path() != null
                && passage.lead().isEmpty()
                && passage.trail().isEmpty();
        String visible = ODD_BLANK
                .matcher(own)
                .replaceAll(blank -> "\\\\u%04x".formatted(blank.group().codePointAt(0)));
        return isWhole ? visible : passage.lead() + "[" + visible.replace(' ', '·') + "]" + passage.trail();
    }

    private void printEnd() {
        KeyVersion last =
                timeline.versions().isEmpty() ? null : timeline.versions().get(0);
        if (timeline.asOf() != null) {
            if (last == null || !last.inForce()) {
                out.println("\n" + styled(Style.YELLOW, "The key had no row then."));
            }
        } else if (last == null) {
            out.println("\n" + styled(Style.YELLOW, "The key has no version."));
        } else if (last.validTo() != null) {
            out.println("\n" + styled(Style.YELLOW, span(last.validTo(), null) + "  no row"));
        }
    }

    private void printIncidents() {
        if (timeline.incidentCount() + timeline.keylessIncidentCount() == 0) {
            return;
        }
        out.println("\n" + styled(Style.BOLD, "Incidents"));
        for (Incidents.Entry incident : timeline.incidents()) {
            out.println("    " + time(incident.notedAt()) + "  "
                    + styled(Style.YELLOW, incident.kind().replace('_', ' '))
                    + (incident.sourceFrom() == null
                            ? ""
                            : (incident.key() == null ? " after " : " for the change of ")
                                    + time(incident.sourceFrom()))
                    + (incident.sourceTo() == null ? "" : " before " + time(incident.sourceTo()))
                    + ": " + Terminal.plain(incident.detail()));
        }
        if (timeline.incidentCount() > timeline.incidents().size()) {
            out.println("    "
                    + (timeline.incidentCount() - timeline.incidents().size()) + " more are in annals_incidents");
        }
        if (timeline.keylessIncidentCount() > 0) {
            out.println("    " + timeline.keylessIncidentCount()
                    + " with no key, in annals_incidents, may concern this one too");
        }
    }

    private static String spelt(@Nullable String value) {
        return value == null ? "NULL" : NEEDS_QUOTES.matcher(value).find() ? '"' + value + '"' : value;
    }

    private static String span(Instant from, @Nullable Instant to) {
        return time(from) + (to == null ? " onwards" : " to " + time(to));
    }

    private static String time(Instant time) {
        return PgText.of(Times.utc(time));
    }

    private String styled(Style style, String text) {
        return style.of(text, colour);
    }
}
