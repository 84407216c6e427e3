package io.annals.benchmarks;

import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
        name = "benchmarks/run",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {LateChanges.class, Recovery.class, FaultRun.class, ExplorerPages.class})
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        System.exit(new CommandLine(new Benchmarks())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }
}
