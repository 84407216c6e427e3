package io.annals.cli;

import io.annals.report.OutputFormat;
import picocli.CommandLine.Option;

final class OutputOption {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "table|json",
            description = "The format (default: table).")
    private OutputFormat format = OutputFormat.TABLE;

    OutputFormat format() {
        return format;
    }
}
