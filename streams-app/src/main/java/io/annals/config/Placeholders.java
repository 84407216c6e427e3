package io.annals.config;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Replaces ${env:NAME} and ${file:path:key}, as Kafka's config providers do. */
final class Placeholders {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(env|file):([^}]*)}");

    private final Map<String, String> environment;
    private final Path folder;

    /** @param folder what a relative path is relative to */
    Placeholders(Map<String, String> environment, Path folder) {
        this.environment = environment;
        this.folder = folder;
    }

    String resolve(String text, Consumer<String> mistake) {
        return PLACEHOLDER.matcher(text).replaceAll(found -> {
            String value = found.group(1).equals("env")
                    ? fromEnvironment(found.group(2), mistake)
                    : fromFile(found.group(2), mistake);
            return Matcher.quoteReplacement(requireNonNullElse(value, found.group()));
        });
    }

    static boolean remainIn(String text) {
        return PLACEHOLDER.matcher(text).find();
    }

    private @Nullable String fromEnvironment(String name, Consumer<String> mistake) {
        if (!environment.containsKey(name)) {
            mistake.accept("the environment variable " + name + " is not set");
        }
        return environment.get(name);
    }

    private @Nullable String fromFile(String reference, Consumer<String> mistake) {
        int colon = reference.lastIndexOf(':');
        if (colon < 0) {
            mistake.accept("write ${file:PATH:KEY}, where PATH is a properties file");
            return null;
        }
        Path file = folder.resolve(reference.substring(0, colon));
        String key = reference.substring(colon + 1);
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            properties.load(reader);
        } catch (IOException | IllegalArgumentException unreadable) {
            mistake.accept("cannot read " + file + ": " + unreadable.getClass().getSimpleName());
            return null;
        }
        if (!properties.containsKey(key)) {
            mistake.accept(file + " has no property " + key);
        }
        return properties.getProperty(key);
    }
}
