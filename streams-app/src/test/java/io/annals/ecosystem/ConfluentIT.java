package io.annals.ecosystem;

import static org.assertj.core.api.Assertions.assertThat;

import io.annals.testing.Cases;
import io.annals.testing.Deployment;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.storage.Converter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs both profiles: mvn verify -Pconfluent,ecosystem. */
@Tag("confluent")
@Tag("ecosystem")
class ConfluentIT {
    private static final String CONVERTER = "io.confluent.connect.avro.AvroConverter";

    private static Converter converter(boolean isKey) throws Exception {
        Converter converter = Class.forName(CONVERTER)
                .asSubclass(Converter.class)
                .getConstructor()
                .newInstance();
        converter.configure(Map.of("schema.registry.url", Apicurio.address() + Apicurio.CONFLUENT_API), isKey);
        return converter;
    }

    @Test
    void weReadWhatConfluentsConverterWritesAndItReadsOurs(@TempDir Path folder) throws Exception {
        try (Deployment app = new Deployment(folder);
                Converter keys = converter(true);
                Converter values = converter(false)) {
            app.createTopic("in", 1);
            Cases.records(Cases.FOLDER.resolve("pg-basic"), app.topic("in")).stream()
                    .map(new AvroWriter(keys, values)::convert)
                    .forEach(app::send);
            app.flush();
            app.configure(Apicurio.block()
                    + "histories: [{name: t, topic: $.in}, {name: converted, topic: $.in, config: {converter: {value.converter: "
                    + CONVERTER + ", value.converter.schema.registry.url: '" + Apicurio.address()
                    + Apicurio.CONFLUENT_API + "'}}}]");
            app.caughtUp();

            assertThat(app.table("history", "converted")).isEqualTo(app.table("history", "t"));
            assertThat(app.records("history.t").stream()
                            .map(record -> ((Struct) values.toConnectData(record.topic(), record.value())
                                            .value())
                                    .getString("version_id"))
                            .distinct())
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(app.query("SELECT version_id FROM history.t"));
        }
    }
}
