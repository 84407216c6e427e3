package io.annals.cli;

import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.report.Messages;
import io.annals.report.Shutdown;
import io.annals.run.Run;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "run",
        description = "Keeps each history up to date in its topic and its table, until SIGTERM or Ctrl-C.",
        footer = "%nExample:%n  annals run -c annals.yml --select tag:finance")
final class RunCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private final ConfigOptions configFile = new ConfigOptions();

    @Mixin
    private final SelectOption select = new SelectOption();

    @Option(
            names = "--until-caught-up",
            description = "End once all input present at the start is in the topic and the table.")
    private boolean untilCaughtUp;

    @Override
    public Integer call() throws IOException, ReflectiveOperationException {
        Messages messages = Messages.to(spec.commandLine().getErr()).timed();
        Shutdown shutdown = Signals.shutdown();
        Config config = configFile.read(ConfigFile.Use.WITH_SERVERS, messages);
        int status = new Run(config, select.of(config), untilCaughtUp, messages, shutdown).run();
        if (shutdown.isRequested()) {
            messages.say("stopped");
        }
        return status;
    }
}
