package io.annals.benchmarks;

import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;

/** What a long run is doing, on standard error and with the time, to be read beside its logs. */
public final class Progress {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss");

    private Progress() {}

    public static void say(String text) {
        System.err.println(LocalTime.now(ZoneId.systemDefault()).format(TIME) + " " + text);
    }
}
