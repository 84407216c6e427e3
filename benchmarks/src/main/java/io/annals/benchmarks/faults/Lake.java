package io.annals.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Optional;

/** A folder of Iceberg tables, read by PyIceberg. */
record Lake(Path folder) {
    private static final String PYTHON = "ANNALS_TEST_PYICEBERG";

    /** Why it cannot be read here. */
    static Optional<String> refusal() {
        return System.getenv(PYTHON) == null
                ? Optional.of(PYTHON + " names no Python with pyiceberg and pyarrow")
                : Optional.empty();
    }

    String settings() {
        return "iceberg: {warehouse: '" + folder + "', commit_every: 20s}\n";
    }

    /** In the text form of COPY. */
    String rows(String history, String columns) throws IOException, InterruptedException {
        try (InputStream script = requireNonNull(Lake.class.getResourceAsStream("lake.py"))) {
            Process python = new ProcessBuilder(
                            System.getenv(PYTHON),
                            "-c",
                            new String(script.readAllBytes(), UTF_8),
                            folder.resolve("history").resolve(history).toString(),
                            columns)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            String rows = new String(python.getInputStream().readAllBytes(), UTF_8);
            if (python.waitFor() != 0) {
                throw new IOException("PyIceberg cannot read " + history);
            }
            return rows;
        }
    }
}
