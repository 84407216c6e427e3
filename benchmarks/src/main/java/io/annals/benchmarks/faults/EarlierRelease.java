package io.annals.benchmarks.faults;

import io.annals.benchmarks.Progress;
import io.annals.benchmarks.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Builds a released commit from this checkout's git history. */
final class EarlierRelease {
    /** The last release, which stores format 1. */
    static final String COMMIT = "41aabe4";

    private EarlierRelease() {}

    /** Returns its launcher. What is built is kept for the next run. */
    static Path build() throws IOException, InterruptedException {
        Path checkout = Path.of(System.getProperty("annals.checkout"));
        Path folder = Files.createDirectories(checkout.resolve("benchmarks/target/release-" + COMMIT));
        Path launcher = folder.resolve("annals");
        if (!Files.exists(launcher)) {
            Path archive = folder.resolve("source.tar");
            Shell.run("git", "-C", checkout.toString(), "archive", "--output", archive.toString(), COMMIT);
            Shell.run("tar", "-xf", archive.toString(), "-C", folder.toString());
        }
        Progress.say("building " + COMMIT);
        Shell.run(launcher.toString(), "--version");
        return launcher;
    }
}
