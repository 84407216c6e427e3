package io.annals.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

public final class Http {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Http() {}

    public static HttpResponse<String> send(String method, String url, String json)
            throws IOException, InterruptedException {
        return CLIENT.send(
                HttpRequest.newBuilder(URI.create(url))
                        .header("Content-Type", "application/json")
                        .method(
                                method,
                                json.isEmpty()
                                        ? HttpRequest.BodyPublishers.noBody()
                                        : HttpRequest.BodyPublishers.ofString(json))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** The answer, which must be a good one. */
    public static JsonNode call(String method, String url, String json) throws IOException, InterruptedException {
        HttpResponse<String> response = send(method, url, json);
        assertThat(response.statusCode()).as("%s: %s", url, response.body()).isBetween(200, 299);
        return Ran.parse(response.body());
    }

    public static JsonNode get(String url) throws IOException, InterruptedException {
        return call("GET", url, "");
    }
}
