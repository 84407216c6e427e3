package io.annals.testing;

import static org.junit.jupiter.api.Assumptions.abort;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Programs that a machine may lack. A test that needs a missing one says so and is skipped. */
public final class Tools {
    private Tools() {}

    public static Path find(String program) {
        return Stream.concat(Pattern.compile(":").splitAsStream(System.getenv("PATH")), Stream.of("/usr/sbin"))
                .map(place -> Path.of(place, program))
                .filter(file -> Files.isExecutable(file) && !isAlias(file))
                .findFirst()
                .orElseGet(() -> skip(program + " is not on the PATH"));
    }

    /** Debian's mysqld is MariaDB. */
    private static boolean isAlias(Path file) {
        return file.endsWith("mysqld") && Files.isSymbolicLink(file);
    }

    public static Path namedBy(String variable) {
        return Optional.ofNullable(System.getenv(variable))
                .map(Path::of)
                .orElseGet(() -> skip(variable + " is not set"));
    }

    private static Path skip(String why) {
        System.err.println("Skipping a live test: " + why + ".");
        return abort(why);
    }
}
