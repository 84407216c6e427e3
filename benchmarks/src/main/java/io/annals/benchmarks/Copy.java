package io.annals.benchmarks;

import io.annals.embedded.Loopback;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/** One copy of {@code annals run}, with its data_dir and the port of its health checks. */
public record Copy(String name, Program program, Path dataDir, int port) {
    /** Writes its config into the folder, and does not start it. */
    public static Copy of(Path folder, String name, Path dataDir, String settings, String javaOptions)
            throws IOException {
        int port = Loopback.freePort(0);
        Path config = Files.writeString(
                folder.resolve(name + ".yml"),
                settings + "data_dir: '" + dataDir + "'\nhttp: {host: " + Loopback.HOST + ", port: " + port + "}\n");
        return new Copy(
                name, new Program(Program.annals(config, javaOptions), folder.resolve(name + ".log")), dataDir, port);
    }

    /** Whether it has joined its group and restored its state. */
    public boolean isReady() throws IOException {
        HttpURLConnection request =
                (HttpURLConnection) URI.create("http://" + Loopback.HOST + ":" + port + "/health/ready")
                        .toURL()
                        .openConnection(Proxy.NO_PROXY);
        request.setConnectTimeout(2000);
        request.setReadTimeout(2000);
        try {
            return request.getResponseCode() == HttpURLConnection.HTTP_OK;
        } finally {
            request.disconnect();
        }
    }
}
