package io.annals.ecosystem;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.annals.embedded.Loopback;
import io.annals.testing.Certificate;
import io.annals.testing.Http;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Stands before the real registry with what that lacks: TLS, a login, outages, and GUIDs, whose low bits are here the id. */
final class Gate implements AutoCloseable {
    final Certificate certificate;
    volatile String authorization;
    volatile boolean down;
    private final HttpsServer server;

    Gate(Path folder, String authorization) throws Exception {
        this.authorization = authorization;
        certificate = Certificate.create(folder);
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(certificate.load(), Certificate.PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/", exchange -> {
            try (exchange) {
                answer(exchange);
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        });
        server.start();
    }

    String url() {
        return "https://" + Loopback.HOST + ":" + server.getAddress().getPort() + Apicurio.CONFLUENT_API;
    }

    String block(String more) {
        return "schema_registry: {url: '" + url() + "', ssl.truststore.type: PEM, ssl.truststore.location: "
                + certificate.pem() + ", " + more + "}\n";
    }

    private void answer(HttpExchange exchange) throws IOException, InterruptedException {
        String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        if (down || !authorization.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            exchange.sendResponseHeaders(down ? 503 : 401, -1);
            return;
        }
        String path = Pattern.compile("/guids/(.*)")
                .matcher(exchange.getRequestURI().getRawPath())
                .replaceFirst(guid -> "/ids/" + UUID.fromString(guid.group(1)).getLeastSignificantBits());
        HttpResponse<String> response = Http.send(exchange.getRequestMethod(), Apicurio.address() + path, request);
        exchange.sendResponseHeaders(response.statusCode(), 0);
        exchange.getResponseBody().write(response.body().getBytes(UTF_8));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
