package io.annals.testing;

import io.annals.embedded.EmbeddedBroker;
import io.annals.embedded.LocalPostgres;
import io.annals.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.file.PathUtils;

/** One PostgreSQL and one broker for all tests of a JVM, each started when it is first needed. */
public final class Servers {
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static LocalPostgres postgres;
    private static EmbeddedBroker broker;

    private Servers() {}

    public static synchronized LocalPostgres postgres() throws IOException {
        if (postgres == null) {
            postgres = LocalPostgres.start();
            closeAtExit(postgres);
        }
        return postgres;
    }

    public static synchronized String kafka() throws IOException {
        if (broker == null) {
            Path folder = Files.createTempDirectory("annals-broker-");
            broker = EmbeddedBroker.start(folder);
            closeAtExit(() -> {
                broker.close();
                PathUtils.deleteDirectory(folder);
            });
        }
        return broker.address();
    }

    public static String newDatabase(LocalPostgres server) throws SQLException {
        String name = "test" + DATABASES.incrementAndGet();
        try (Connection connection = server.connect("postgres")) {
            Sql.execute(connection, "CREATE DATABASE " + name);
        }
        return name;
    }

    private static void closeAtExit(AutoCloseable server) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                server.close();
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        }));
    }
}
