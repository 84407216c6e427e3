package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/** What Java has no call for. */
public final class Shell {
    private Shell() {}

    public static void signal(ProcessHandle process, String name) throws IOException, InterruptedException {
        run("sh", "-c", "kill -s " + name + " " + process.pid());
    }

    /** Throws with the command's first line if it fails. */
    public static void run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(output.lines().findFirst().orElse(command[0] + " failed"));
        }
    }
}
