package io.annals.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * What a piece of work has taken. CPU and memory are read from Linux's /proc.
 *
 * @param cpuSeconds of the processes that did the work
 * @param machineCpuSeconds of all, so with the broker and the database
 * @param peakMegabytes the most that each of those processes has had resident, summed
 */
record Usage(double seconds, double cpuSeconds, double machineCpuSeconds, double peakMegabytes) {
    private static final double TICKS_PER_SECOND = 100;
    private static final long LOOK_MILLIS = 100;

    interface Work {
        void run() throws Exception;
    }

    static Usage of(List<ProcessHandle> processes, Work work) throws Exception {
        double cpu = cpuSeconds(processes);
        double machine = machineCpu();
        long start = System.nanoTime();
        work.run();
        double seconds = (System.nanoTime() - start) / 1e9;
        return new Usage(seconds, cpuSeconds(processes) - cpu, machineCpu() - machine, peakMegabytes(processes));
    }

    /** Runs a command, which must succeed. A process that has ended has no figures, so they are those of the last look at it. */
    static Usage ofWhole(ProcessBuilder command) throws IOException, InterruptedException {
        double machine = machineCpu();
        long start = System.nanoTime();
        Process process = command.start();
        double cpu = 0;
        double peak = 0;
        while (!process.waitFor(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
            try {
                peak = Math.max(peak, peakMegabytes(List.of(process.toHandle())));
                cpu = cpuSeconds(List.of(process.toHandle()));
            } catch (IOException | NoSuchElementException justEnded) {
                // The figures before stand.
            }
        }
        if (process.exitValue() != 0) {
            throw new IOException(command.command() + " has failed");
        }
        return new Usage((System.nanoTime() - start) / 1e9, cpu, machineCpu() - machine, peak);
    }

    /** Each figure's own median, but the highest peak. */
    static Usage median(List<Usage> runs) {
        return new Usage(
                Figures.median(runs.stream().map(Usage::seconds).toList()),
                Figures.median(runs.stream().map(Usage::cpuSeconds).toList()),
                Figures.median(runs.stream().map(Usage::machineCpuSeconds).toList()),
                runs.stream().mapToDouble(Usage::peakMegabytes).max().orElseThrow());
    }

    private static double cpuSeconds(List<ProcessHandle> processes) {
        return processes.stream()
                .mapToDouble(process ->
                        process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0)
                .sum();
    }

    private static double machineCpu() throws IOException {
        String[] ticks = Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +", -1);
        // User, nice, system, and the two kinds of interrupt.
        return IntStream.of(1, 2, 3, 6, 7)
                        .mapToLong(field -> Long.parseLong(ticks[field]))
                        .sum()
                / TICKS_PER_SECOND;
    }

    private static double peakMegabytes(List<ProcessHandle> processes) throws IOException {
        long kibibytes = 0;
        for (ProcessHandle process : processes) {
            kibibytes += Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        }
        return kibibytes * 1024 / 1e6;
    }
}
