package io.annals.ecosystem;

import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import io.annals.embedded.Loopback;
import io.annals.testing.Servers;
import io.annals.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.bson.Document;

/** A throwaway MongoDB on loopback. It is a replica set of one, since only those have change streams. */
final class MongoServer implements AutoCloseable {
    private final int port = Servers.freePort();
    private final Process process;
    private final MongoClient client;

    MongoServer(Path folder) throws IOException {
        process = new ProcessBuilder(
                        Tools.find("mongod").toString(),
                        "--replSet=one",
                        "--bind_ip=" + Loopback.HOST,
                        "--port=" + port,
                        "--nounixsocket",
                        "--dbpath=" + Files.createDirectory(folder.resolve("mongodb")))
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("mongodb.log").toFile())
                .start();
        client = MongoClients.create(url("directConnection=true"));
        try {
            MongoDatabase admin = client.getDatabase("admin");
            admin.runCommand(Document.parse("{replSetInitiate: {_id: 'one', members: [{_id: 0, host: '%s:%d'}]}}"
                    .formatted(Loopback.HOST, port)));
            await().until(() -> admin.runCommand(new Document("hello", 1)).getBoolean("isWritablePrimary"));
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    String url() {
        return url("replicaSet=one");
    }

    private String url(String option) {
        return "mongodb://" + Loopback.HOST + ":" + port + "/?" + option;
    }

    /** Runs a command, in extended JSON, in the database shop. */
    void run(String command) {
        client.getDatabase("shop").runCommand(Document.parse(command));
    }

    @Override
    public void close() {
        client.close();
        process.destroyForcibly().onExit().join();
    }
}
