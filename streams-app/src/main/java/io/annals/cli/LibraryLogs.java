package io.annals.cli;

import java.util.Map;
import java.util.logging.LogManager;

/** Libraries log much that needs nobody, and Annals reports their failures itself. */
final class LibraryLogs {
    private static final String PREFIX = "org.slf4j.simpleLogger.";

    private LibraryLogs() {}

    static void configure(boolean verbose) {
        Map.of(
                        "defaultLogLevel",
                        verbose ? "info" : "off",
                        // The embedded broker halts the process when its disk fails, and says why only here.
                        "log.kafka.log.LogManager",
                        verbose ? "info" : "error",
                        "log.org.apache.kafka.storage.internals.log",
                        verbose ? "info" : "error",
                        // This one adds a stack trace to each failed write.
                        "log.org.apache.kafka.storage.internals.log.LogDirFailureChannel",
                        verbose ? "info" : "off",
                        "log.org.apache.kafka.server.fault",
                        "error",
                        "showDateTime",
                        "true",
                        "dateTimeFormat",
                        "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
                .forEach((name, value) -> System.getProperties().putIfAbsent(PREFIX + name, value));
        // The driver logs a URL that it cannot parse, password and all.
        LogManager.getLogManager().reset();
    }
}
