package io.annals.inspect.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import io.annals.base.Messages;
import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.embedded.Loopback;
import io.annals.inspect.status.Vitals;
import io.annals.testing.Ran;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An explorer on a loopback socket, whatever host its config names. */
final class Served implements AutoCloseable {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final Config config;
    final Explorer explorer;
    /** Of every history. */
    final Vitals vitals = new Vitals();
    /** Whether it hangs up on each request. */
    volatile boolean isAway;

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Served(Path file) throws IOException {
        config = ConfigFile.read(
                file, ConfigFile.Use.WITH_SERVERS, Map.of(), Messages.to(new PrintWriter(new StringWriter())));
        vitals.enter(Vitals.State.RUNNING);
        explorer = new Explorer(config, config.histories(), history -> vitals);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            if (isAway) {
                exchange.close();
            } else {
                explorer.handle(exchange);
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    String url() {
        return "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
    }

    /** Starts a proxy that serves the explorer under a path, and nothing else. */
    HttpServer proxy(String prefix) throws IOException {
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        proxy.createContext(prefix + "/", exchange -> {
            try (exchange) {
                URI inner =
                        URI.create(url() + exchange.getRequestURI().toString().substring(prefix.length()));
                HttpResponse<byte[]> answer = CLIENT.sendAsync(
                                HttpRequest.newBuilder(inner).build(), HttpResponse.BodyHandlers.ofByteArray())
                        .join();
                exchange.getResponseHeaders().putAll(answer.headers().map());
                exchange.sendResponseHeaders(answer.statusCode(), answer.body().length);
                exchange.getResponseBody().write(answer.body());
            }
        });
        proxy.start();
        return proxy;
    }

    /** The parameters are names and values in turn. */
    HttpResponse<String> get(String path, Object... parameters) throws IOException, InterruptedException {
        String query = IntStream.range(0, parameters.length / 2)
                .mapToObj(i -> parameters[2 * i] + "=" + URLEncoder.encode(parameters[2 * i + 1].toString(), UTF_8))
                .collect(joining("&", "?", ""));
        return CLIENT.send(
                HttpRequest.newBuilder(URI.create(url() + path + query)).build(), HttpResponse.BodyHandlers.ofString());
    }

    /** The answer of a route under /api/histories, which must be a good one. */
    String text(String route, Object... parameters) throws IOException, InterruptedException {
        HttpResponse<String> response = get("/api/histories" + route, parameters);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }

    JsonNode json(String route, Object... parameters) throws IOException, InterruptedException {
        return Ran.parse(text(route, parameters));
    }

    /** The whole response to a request with just these headers, which Java's client would not all send. */
    String raw(String request, String... headers) throws IOException {
        try (Socket socket =
                new Socket(server.getAddress().getAddress(), server.getAddress().getPort())) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\nConnection: close\r\n"
                                    + Stream.of(headers)
                                            .map(header -> header + "\r\n")
                                            .collect(joining()) + "\r\n")
                            .getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8).substring("HTTP/1.1 ".length());
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
        explorer.close();
    }
}
