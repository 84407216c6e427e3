package io.annals.cli;

import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.config.HistoryConfig;
import io.annals.report.Messages;
import io.annals.report.Problem;
import io.annals.run.Verifying;
import io.annals.verify.Findings;
import io.annals.verify.Verification;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "verify",
        description =
                "Checks each table in itself and against its topic, and with --source against the live source. Changes nothing. Exits with 1 if it finds a fault.",
        footer = "%nExample:%n  annals verify -s customers --source jdbc:postgresql://db/shop")
final class VerifyCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private final ConfigOptions configFile = new ConfigOptions();

    @Mixin
    private final SelectOption select = new SelectOption();

    @Option(
            names = "--source",
            paramLabel = "JDBC_URL",
            description =
                    "PostgreSQL, MySQL or MariaDB. The login is in ANNALS_SOURCE_USER and ANNALS_SOURCE_PASSWORD, or in the URL.")
    private @Nullable String source;

    @Option(
            names = "--source-table",
            paramLabel = "SCHEMA.TABLE",
            description = "For one history whose topic is not named after its table.")
    private @Nullable String sourceTable;

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description =
                    "How long the connector and the history may stand still before a difference counts (default: 10).")
    private int wait = 10;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "How many of each fault to list at most (default: 1000).")
    private int limit = 1000;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "table|json",
            description = "The format (default: table).")
    private Findings.Format format = Findings.Format.TABLE;

    @Override
    public Integer call() throws IOException, ReflectiveOperationException {
        Messages messages = Messages.to(spec.commandLine().getErr());
        Config config = configFile.read(ConfigFile.Use.WITH_SERVERS, messages);
        List<HistoryConfig> histories = select.of(config);
        if (sourceTable != null && (source == null || histories.size() > 1)) {
            throw Problem.usage("--source-table needs --source, and one history. Choose it with --select");
        }
        if (wait < 1) {
            throw Problem.usage("--wait must be at least 1");
        }
        List<Findings> all = new ArrayList<>();
        int status = Verifying.run(
                config,
                histories,
                source == null ? null : new Verification.Against(source, sourceTable, Duration.ofSeconds(wait)),
                limit,
                all::add,
                messages,
                Signals.shutdown());
        Findings.print(all, format, spec.commandLine().getOut());
        return status;
    }
}
