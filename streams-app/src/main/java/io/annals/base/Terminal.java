package io.annals.base;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.time.DurationFormatUtils;

/** Text for a terminal, in which users' values must not act as escape codes or as new lines. */
public final class Terminal {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u2028-\\u202e\\u2066-\\u2069]");

    private Terminal() {}

    public static String plain(String text) {
        return CONTROL.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        switch (found.group()) {
                            case "\n" -> "\\n";
                            case "\r" -> "\\r";
                            case "\t" -> "\\t";
                            default -> "\\u%04x".formatted((int) found.group().charAt(0));
                        }));
    }

    /** Such as "1 key" or "2,000 keys". */
    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /** Such as "7 days". */
    public static String spell(Duration length) {
        return DurationFormatUtils.formatDurationWords(length.toMillis(), true, true);
    }

    public static void printTable(PrintWriter out, List<String> header, List<List<String>> rows) {
        List<List<String>> lines = new ArrayList<>();
        lines.add(header.stream().map(Terminal::plain).toList());
        rows.forEach(row -> lines.add(row.stream().map(Terminal::plain).toList()));
        int[] widths = new int[header.size()];
        lines.forEach(line ->
                Arrays.setAll(widths, i -> Math.max(widths[i], line.get(i).length())));
        lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
        for (List<String> line : lines) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(i -> StringUtils.rightPad(line.get(i), widths[i]))
                    .collect(joining("  "))
                    .stripTrailing());
        }
        out.flush();
    }
}
