package io.annals.ecosystem;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.annals.testing.Ran;
import java.io.File;
import java.net.URL;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.runtime.isolation.PluginClassLoader;
import org.apache.kafka.connect.storage.Converter;

/** Writes recorded JSON again through another project's Avro converter, as its connector would have. */
final class AvroWriter {
    static final Map<String, String> AS_CONFLUENT =
            Map.of("as-confluent", "true", "use-id", "contentId", "headers.enabled", "false");

    private static ClassLoader plugins;

    private final JsonConverter json = new JsonConverter();
    private final Converter keys;
    private final Converter values;

    AvroWriter(Converter keys, Converter values) {
        this.keys = keys;
        this.values = values;
        json.configure(Map.of("replace.null.with.default", "false"), false);
    }

    /** The settings are those after "apicurio.registry.". */
    static AvroWriter apicurio(Map<String, String> settings) throws Exception {
        Map<String, String> all = new HashMap<>(Map.of(
                "apicurio.registry.url",
                Apicurio.address() + Apicurio.OWN_API,
                "apicurio.registry.auto-register",
                "true"));
        settings.forEach((key, value) -> all.put("apicurio.registry." + key, value));
        return new AvroWriter(converter(all, true), converter(all, false));
    }

    private static synchronized Converter converter(Map<String, String> settings, boolean isKey) throws Exception {
        if (plugins == null) {
            List<URL> jars = new ArrayList<>();
            for (File jar : Apicurio.CONVERTER_JARS.toFile().listFiles()) {
                jars.add(jar.toURI().toURL());
            }
            plugins = new PluginClassLoader(jars.get(0), jars.toArray(URL[]::new), AvroWriter.class.getClassLoader());
        }
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(plugins);
        try {
            Converter converter = plugins.loadClass(Apicurio.CONVERTER)
                    .asSubclass(Converter.class)
                    .getConstructor()
                    .newInstance();
            converter.configure(settings, isKey);
            return converter;
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    ProducerRecord<byte[], byte[]> convert(ProducerRecord<byte[], byte[]> record) {
        Headers headers = new RecordHeaders(record.headers().toArray());
        return new ProducerRecord<>(
                record.topic(),
                null,
                record.timestamp(),
                convert(keys, record.topic(), headers, record.key()),
                convert(values, record.topic(), headers, record.value()),
                headers);
    }

    private byte[] convert(Converter converter, String topic, Headers headers, byte[] bytes) {
        if (bytes == null) {
            return null;
        }
        SchemaAndValue read = json.toConnectData(topic, bytes);
        if (read.value() instanceof Struct envelope && envelope.schema().field("after") != null) {
            restoreNonFinite(
                    envelope.getStruct("after"),
                    Ran.parse(new String(bytes, UTF_8)).at("/payload/after"));
        }
        return converter.fromConnectData(topic, headers, read.schema(), read.value());
    }

    /** JsonConverter reads its own "NaN" and "Infinity" as 0. */
    private static void restoreNonFinite(Struct row, JsonNode recorded) {
        recorded.forEachEntry((name, value) -> {
            if (value.isTextual() && row.get(name) instanceof Float) {
                row.put(name, Float.valueOf(value.asText()));
            } else if (value.isTextual() && row.get(name) instanceof Double) {
                row.put(name, Double.valueOf(value.asText()));
            }
        });
    }
}
