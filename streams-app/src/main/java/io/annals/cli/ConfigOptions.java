package io.annals.cli;

import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.report.Messages;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option of every command that reads annals.yml. */
final class ConfigOptions {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "The config file (default: annals.yml).")
    private Path file = Path.of("annals.yml");

    Path file() {
        return file;
    }

    Config read(ConfigFile.Use use, Messages messages) {
        return ConfigFile.read(file, use, System.getenv(), messages);
    }
}
