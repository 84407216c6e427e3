package io.annals.benchmarks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A child process that can be started again and again, with all of its output in one log. */
public final class Program implements AutoCloseable {
    private static final Duration GRACE = Duration.ofMinutes(1);

    private final ProcessBuilder builder;
    private final Path log;
    private @Nullable Process process;
    private boolean meantToRun;
    private boolean closed;

    public Program(ProcessBuilder builder, Path log) {
        this.builder = builder.redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile()));
        this.log = log;
    }

    /** The released {@code annals run}. A killed JVM leaves its temporary files, so they go beside the config. */
    public static ProcessBuilder annals(Path config, String javaOptions) {
        return annals(config, javaOptions, "run");
    }

    public static ProcessBuilder annals(Path config, String javaOptions, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(System.getProperty("annals.program"));
        builder.command().addAll(List.of(arguments));
        builder.command().addAll(List.of("-c", config.toString()));
        builder.environment()
                .merge(
                        "ANNALS_JAVA_OPTS",
                        javaOptions + " -Djava.io.tmpdir=" + config.getParent(),
                        (given, ours) -> ours + " " + given);
        return builder;
    }

    /** A JVM like this one, with the folder for its temporary files. */
    public static ProcessBuilder java(Path folder, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Djava.io.tmpdir=" + folder));
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    public Path log() {
        return log;
    }

    public synchronized void start() throws IOException {
        if (closed) {
            throw new IOException("the run has ended");
        }
        Files.writeString(
                log, "== started at " + Instant.now() + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        process = builder.start();
        meantToRun = true;
    }

    /** Starts it again if it has ended by itself, as a service manager would, and says whether it had. */
    public synchronized boolean revive() throws IOException {
        boolean ended = meantToRun && !isAlive();
        if (ended) {
            start();
        }
        return ended;
    }

    /** Until its next start, it may end by itself and stay down. */
    public synchronized void excuse() {
        meantToRun = false;
    }

    public synchronized boolean isAlive() {
        return process != null && process.isAlive();
    }

    /** Whether it has ended with the exit code 0. */
    public synchronized boolean hasSucceeded() {
        return process != null && !process.isAlive() && process.exitValue() == 0;
    }

    /** What its next start runs. */
    public ProcessBuilder command() {
        return builder;
    }

    /** SIGKILL. */
    public synchronized void kill() {
        excuse();
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    /** SIGTERM, and SIGKILL if that is not obeyed. */
    public void terminate() throws InterruptedException {
        Process running;
        synchronized (this) {
            excuse();
            running = process;
        }
        if (running != null) {
            running.destroy();
            running.waitFor(GRACE.toSeconds(), TimeUnit.SECONDS);
        }
        kill();
    }

    /** SIGSTOP, and SIGCONT after that long. */
    public void freeze(Duration length) throws IOException, InterruptedException {
        signal("STOP");
        Wait.pause(length);
        signal("CONT");
    }

    public synchronized void signal(String name) throws IOException, InterruptedException {
        if (process != null && process.isAlive()) {
            Shell.signal(process.toHandle(), name);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        kill();
    }

    synchronized ProcessHandle handle() {
        return requireNonNull(process).toHandle();
    }

    void throwIfEnded() throws IOException {
        if (!isAlive()) {
            throw new IOException(log.getFileName() + " has stopped: " + Files.readString(log));
        }
    }
}
