package io.annals.testing;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Streams with their right results: recordings of real connectors, and small made-up ones. */
public final class Cases {
    public static final Path RECORDINGS = Path.of("src/test/resources/recordings");
    public static final Path FOLDER = Path.of("src/test/resources/cases");

    private Cases() {}

    public static List<Path> all() throws IOException {
        try (Stream<Path> folders = Files.list(FOLDER)) {
            return folders.sorted().toList();
        }
    }

    public static Ran build(Path folder) {
        return Ran.annals("build", folder.resolve("events.jsonl"), "-c", folder.resolve("annals.yml"), "-o", "jsonl");
    }

    /** The case's entry under histories, with another name and topic. */
    public static String history(Path folder, String name, String topic) throws IOException {
        String yaml = Files.readString(folder.resolve("annals.yml"));
        return yaml.substring(yaml.indexOf("- name"))
                .replace("name: t\n", "name: " + name + "\n")
                .replaceFirst("topic: .*", "topic: " + topic);
    }

    /** The records that the case's history reads, for another topic. */
    public static List<ProducerRecord<byte[], byte[]>> records(Path folder, String topic) throws IOException {
        String own = Files.readString(folder.resolve("annals.yml")).replaceFirst("(?s).*topic: (\\S*).*", "$1");
        return Files.readAllLines(folder.resolve("events.jsonl")).stream()
                .map(Ran::parse)
                .filter(record -> record.get("topic").asText().equals(own))
                .map(record -> record(topic, record))
                .toList();
    }

    private static ProducerRecord<byte[], byte[]> record(String topic, JsonNode record) {
        Function<JsonNode, byte[]> content =
                node -> node.isNull() ? null : Deployment.bytes(node.isTextual() ? node.asText() : node.toString());
        ProducerRecord<byte[], byte[]> sent = new ProducerRecord<>(
                topic,
                null,
                record.has("ts") ? record.get("ts").asLong() : null,
                content.apply(record.get("key")),
                content.apply(record.get("value")));
        record.path("headers")
                .properties()
                .forEach(header -> sent.headers().add(header.getKey(), content.apply(header.getValue())));
        return sent;
    }

    /** The row's values in these columns, spelt so that equal values are equal. */
    public static Map<String, Object> plain(JsonNode row, Collection<String> columns) {
        Map<String, Object> plain = new TreeMap<>();
        columns.forEach(column -> plain.put(column, plain(row.path(column))));
        return plain;
    }

    private static Object plain(JsonNode value) {
        if (value.isArray()) {
            return value.valueStream().map(Cases::plain).toList();
        }
        if (value.isNumber()) {
            return value.decimalValue().stripTrailingZeros();
        }
        if (value.asText().matches("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z?")) {
            return value.asText().replaceFirst("(\\.\\d*?)0*(Z?)$", "$1$2").replaceFirst("\\.(Z?)$", "$1");
        }
        return value.isMissingNode() ? "null" : value.toString();
    }

    public static List<String> columns(JsonNode row) {
        return row.propertyStream().map(Map.Entry::getKey).toList();
    }
}
