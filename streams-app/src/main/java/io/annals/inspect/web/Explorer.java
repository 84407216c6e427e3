package io.annals.inspect.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.annals.base.Problem;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.inspect.query.ReadOnlyDatabase;
import io.annals.inspect.query.Unanswered;
import io.annals.inspect.status.Vitals;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** Serves the explorer: its page, which holds no data, and the routes under /api, which do. */
public final class Explorer implements HttpHandler, AutoCloseable {
    /**
     * Keep a browser from running, framing or storing an answer. Trusted types make any attempt to parse a value as
     * markup an error.
     */
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
                    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
                            + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
                            + " require-trusted-types-for 'script'",
            "X-Content-Type-Options", "nosniff",
            "Cross-Origin-Resource-Policy", "same-origin",
            "Referrer-Policy", "no-referrer",
            "Cache-Control", "no-store");

    private final Config.Http settings;
    private final AccessGuard guard;
    private final ReadOnlyDatabase database;
    private final Routes routes;

    /** The function gives each history's state in this process. */
    public Explorer(Config config, List<HistoryConfig> histories, Function<HistoryConfig, Vitals> vitals) {
        settings = requireNonNull(config.http());
        guard = new AccessGuard(settings);
        database = new ReadOnlyDatabase(config.postgresToRead());
        routes =
                new Routes(histories, database, new Overview(config.name(), vitals, database), new Downloads(database));
    }

    /** Returns a line for the log that says where the explorer is, or why it shows no data. */
    public String describe(int port) {
        return guard.refusesAllData()
                ? "the explorer shows no data, since http.host is not loopback and there is no http.token"
                : "the explorer is at " + settings.url(port) + "/";
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply = new Reply(exchange);
            HEADERS.forEach(reply::header);
            try {
                answer(exchange, reply);
            } catch (Unanswered unanswered) {
                reply.error(unanswered.status(), unanswered.message());
            } catch (Problem wrong) {
                reply.error(400, wrong.message());
            } catch (RuntimeException failure) {
                LoggerFactory.getLogger(Explorer.class).info("A request failed", failure);
                reply.error(500, "the explorer failed: " + Problem.describe(failure));
            }
        }
    }

    private void answer(HttpExchange exchange, Reply reply) throws IOException {
        String path = requireNonNullElse(exchange.getRequestURI().getRawPath(), "");
        boolean data = path.startsWith("/api/");
        if (data) {
            guard.checkToken(exchange.getRequestHeaders());
            guard.checkSameOrigin(exchange.getRequestHeaders());
        }
        guard.checkHost(exchange.getRequestHeaders());
        if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            reply.header("Allow", "GET, HEAD");
            throw new Unanswered(405, "the explorer only reads");
        }
        if (data) {
            routes.answer(exchange.getRequestURI(), reply);
        } else {
            PageFiles.answer(path, reply);
        }
    }

    @Override
    public void close() {
        database.close();
    }
}
