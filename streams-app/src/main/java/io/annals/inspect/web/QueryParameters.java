package io.annals.inspect.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.annals.base.Problem;
import io.annals.base.Suggestions;
import io.annals.inspect.query.Listing;
import io.annals.inspect.query.When;
import java.net.URI;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A request's parameters. An unknown one is refused: were a misspelt time ignored, the answer would look right but be
 * for another moment.
 */
final class QueryParameters {
    static final QueryParameters NONE = new QueryParameters(URI.create(""), List.of());

    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    private final Map<String, String> parameters = new HashMap<>();

    /** @param known a name that ends in a dot stands for all that start with it */
    QueryParameters(URI uri, List<String> known) {
        for (String pair : StringUtils.split(requireNonNullElse(uri.getRawQuery(), ""), '&')) {
            String name = URLDecoder.decode(StringUtils.substringBefore(pair, '='), UTF_8);
            if (!known.contains(name.contains(".") ? StringUtils.substringBefore(name, '.') + "." : name)) {
                throw Problem.usage("unknown parameter " + name + "." + Suggestions.didYouMean(name, known)
                        + " This route has: " + String.join(", ", known));
            }
            if (parameters.put(name, URLDecoder.decode(StringUtils.substringAfter(pair, '='), UTF_8)) != null) {
                throw Problem.usage(name + " is given twice. Remove one");
            }
        }
    }

    @Nullable
    String text(String name) {
        return parameters.get(name);
    }

    String required(String name) {
        String text = text(name);
        if (text == null) {
            throw Problem.usage("the parameter " + name + " is missing");
        }
        return text;
    }

    @Nullable
    Instant time(String name) {
        String text = text(name);
        return text == null ? null : When.read(name, text);
    }

    /** Returns those whose names have a dot. */
    Map<String, String> dotted() {
        Map<String, String> dotted = new HashMap<>(parameters);
        dotted.keySet().removeIf(name -> !name.contains("."));
        return dotted;
    }

    /** Returns a parameter that must be one of these words, if it is given. */
    @Nullable
    String oneOf(String name, List<String> words) {
        String text = text(name);
        if (text != null && !words.contains(text)) {
            throw Problem.usage(name + " is \"" + text + "\", but must be " + String.join(" or ", words));
        }
        return text;
    }

    Listing.Place place() {
        if (Stream.of("after", "before", "page").filter(parameters::containsKey).count() > 1) {
            throw Problem.usage("after, before and page each name a page. Give one of them");
        }
        return new Listing.Place(text("after"), text("before"), oneOf("page", List.of("last")) != null);
    }

    Instant requiredTime(String name) {
        return When.read(name, required(name));
    }

    int limit() {
        String text = text("limit");
        int limit = text == null ? DEFAULT_LIMIT : text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (limit < 1 || limit > MAX_LIMIT) {
            throw Problem.usage("limit is \"" + text + "\", but must be a number from 1 to " + MAX_LIMIT);
        }
        return limit;
    }
}
