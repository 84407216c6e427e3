package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.base.Terminal;
import io.annals.schema.RawJson;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** What a benchmark has measured, by name. */
public final class Figures {
    private enum Format {
        TABLE,
        JSON
    }

    private static final String RATE = ".changes_per_second";

    private final Map<String, Number> figures = new LinkedHashMap<>();

    @Option(
            names = {"-o", "--output"},
            description = "table or json.")
    private Format format = Format.TABLE;

    public void count(String name, long value) {
        figures.put(name, value);
    }

    void ratio(String name, double value) {
        figures.put(name, Math.round(value * 100) / 100.0);
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    public void print() {
        PrintWriter out = new PrintWriter(System.out, true, UTF_8);
        if (format == Format.JSON) {
            out.println(RawJson.text(figures));
        } else {
            Terminal.printTable(
                    out,
                    List.of("figure", "value"),
                    figures.entrySet().stream()
                            .map(figure ->
                                    List.of(figure.getKey(), figure.getValue().toString()))
                            .toList());
        }
    }

    void usage(String name, long changes, List<Usage> runs) {
        Usage median = Usage.median(runs);

        count(name + RATE, Math.round(changes / median.seconds()));
        ratio(name + ".cpu_seconds", median.cpuSeconds());
        ratio(name + ".machine_cpu_seconds", median.machineCpuSeconds());
        count(name + ".peak_megabytes", Math.round(median.peakMegabytes()));
        Progress.say(name + ", changes a second: "
                + runs.stream().map(run -> Math.round(changes / run.seconds())).toList());
    }

    /** One usage's changes a second over another's, if both were measured. */
    void rateRatio(String name, String ours, String theirs) {
        Number one = figures.get(ours + RATE);
        Number other = figures.get(theirs + RATE);
        if (one != null && other != null) {
            ratio(name, one.doubleValue() / other.doubleValue());
        }
    }
}
