package io.annals.testing;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.annals.cli.Annals;
import io.annals.schema.RawJson;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** What a command printed, and its exit status. */
public record Ran(int status, String out, String err) {
    public static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
                    .streamReadConstraints(RawJson.FACTORY.streamReadConstraints())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    public static Ran annals(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Annals.execute(
                new PrintWriter(out),
                new PrintWriter(err),
                Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
        return new Ran(status, out.toString(), err.toString());
    }

    /** Builds the history "t", with these settings, from these records. */
    public static Ran build(Path folder, String settings, String... records) {
        return annals(
                "build",
                write(folder.resolve("events.jsonl"), String.join("\n", records) + "\n"),
                "-o",
                "jsonl",
                "-c",
                write(
                        folder.resolve("annals.yml"),
                        "histories:\n  - name: t\n    topic: shop.t\n    config: {" + settings + "}\n"));
    }

    public static Path write(Path file, String text) {
        try {
            return Files.writeString(file, text);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public List<JsonNode> rows() {
        return out.lines().map(Ran::parse).toList();
    }

    /** Each row as these columns' values, sorted by start and then as text. Its times are seconds, and NULL is "-". */
    public List<String> rows(String columns) {
        Function<JsonNode, String> text = row -> Arrays.stream(columns.split(" "))
                .map(column -> cell(column, row.path(column)))
                .collect(joining(" "));
        return rows().stream()
                .sorted(Comparator.comparing((JsonNode row) ->
                                Instant.parse(row.get("valid_from").asText()))
                        .thenComparing(row -> row.get("version_seq").asInt())
                        .thenComparing(text))
                .map(text)
                .toList();
    }

    private static String cell(String column, JsonNode value) {
        if (value.isNull() || value.isMissingNode()) {
            return "-";
        }
        if (column.startsWith("valid_")) {
            return Long.toString(Instant.parse(value.asText()).getEpochSecond());
        }
        return value.isValueNode() ? value.asText() : value.toString();
    }
}
