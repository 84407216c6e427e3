package io.annals.engine.memory;

import io.annals.base.Messages;
import io.annals.base.Problem;
import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.config.HistoryConfig;
import io.annals.input.export.Export;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** For Jazzer. Any bytes, read as an export in the format that their start suggests, must give rows or a message. */
public final class ExportFuzzTarget {
    private static final PrintWriter NOWHERE = new PrintWriter(Writer.nullWriter());
    private static final Config CONFIG = ConfigFile.read(
            Path.of("src/test/resources/fuzz/exports.yml"), ConfigFile.Use.WITHOUT_SERVERS, Map.of(), Messages.none());

    private ExportFuzzTarget() {}

    public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
        String ending = bytes.length == 0 ? ".csv" : bytes[0] == 'P' ? ".parquet" : bytes[0] == '{' ? ".jsonl" : ".csv";
        Path file = Files.write(Files.createTempFile("annals-fuzz", ending), bytes);
        HistoryConfig history =
                CONFIG.histories().get(bytes.length % CONFIG.histories().size());
        try (Build build =
                new Build(CONFIG, List.of(history), Build.Format.CSV, NOWHERE, Messages.none(), place -> {})) {
            build.read(List.of(new Export(Instant.ofEpochSecond(2_000_000_000), List.of(file))), false);
            build.finish();
        } catch (Problem refused) {
            // That is how a file is to be refused.
        } finally {
            Files.delete(file);
        }
    }
}
