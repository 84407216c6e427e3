package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.report.Terminal;
import io.annals.schema.RawJson;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** What a benchmark has measured, by name. */
final class Figures {
    private enum Format {
        TABLE,
        JSON
    }

    private final Map<String, Number> figures = new LinkedHashMap<>();

    @Option(
            names = {"-o", "--output"},
            description = "table or json.")
    private Format format = Format.TABLE;

    void count(String name, long value) {
        figures.put(name, value);
    }

    void ratio(String name, double value) {
        figures.put(name, Math.round(value * 100) / 100.0);
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    void print() {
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
}
