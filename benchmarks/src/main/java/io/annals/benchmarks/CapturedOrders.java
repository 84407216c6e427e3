package io.annals.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.deployment.Control;
import io.annals.deployment.DataDir;
import io.annals.embedded.CaptureEngine;
import io.annals.embedded.EmbeddedBroker;
import io.annals.embedded.LocalPostgres;
import io.annals.embedded.Loopback;
import io.annals.kafka.Clients;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.postgres.Sql;
import io.annals.postgres.TableFill;
import io.annals.schema.RawJson;
import io.annals.schema.table.TableName;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.source.SourceRecord;

/** A table in a database of its own, kept by the released program with capture and the embedded broker. Each command's result is checked. */
final class CapturedOrders implements AutoCloseable {
    private final String name;
    private final int rows;
    private final Path config;
    private final Path log;
    private final Connection database;
    private final Map<String, String> capture;
    private int erased;

    CapturedOrders(LocalPostgres postgres, Path folder, String name, int rows) throws IOException, SQLException {
        this.name = name;
        this.rows = rows;
        try (Connection server = postgres.connect("postgres")) {
            Sql.execute(server, "CREATE DATABASE " + name);
        }
        database = postgres.connect(name);
        Sql.execute(
                database,
                "CREATE TABLE orders AS " + OrderRows.between(1, rows) + "; ALTER TABLE orders ADD PRIMARY KEY (id)");
        Sql.execute(database, "VACUUM ANALYZE orders");
        capture = Map.of(
                "connector.class",
                "io.debezium.connector.postgresql.PostgresConnector",
                "topic.prefix",
                "shop",
                "database.hostname",
                Loopback.HOST,
                "database.port",
                Integer.toString(postgres.port()),
                "database.dbname",
                name,
                "database.user",
                LocalPostgres.USER,
                "database.password",
                postgres.password());
        log = folder.resolve(name + ".log");
        config = Files.writeString(folder.resolve(name + ".yml"), """
                name: %s
                data_dir: %1$s
                capture: %s
                postgres: {url: '%s', user: postgres, password: '%s'}
                histories:
                  - name: orders
                    topic: shop.public.orders
                    config: {schema: history, unique_key: id, change_feed: {time_col: changed_at, operation_col: op}}
                """.formatted(
                        name, RawJson.text(new TreeMap<>(capture)), postgres.url(name), postgres.password()));
    }

    Connection database() {
        return database;
    }

    private Usage run(String... arguments) throws IOException, InterruptedException {
        try {
            return Usage.ofWhole(Program.annals(config, "", arguments)
                    .redirectErrorStream(true)
                    .redirectOutput(Redirect.to(log.toFile())));
        } catch (IOException failure) {
            throw new IOException(Files.readString(log), failure);
        }
    }

    private void verify(String condition) throws SQLException {
        if (!Sql.isTrue(database, "SELECT " + condition)) {
            throw new IllegalStateException("this does not hold of " + name + ": " + condition);
        }
    }

    Usage catchUp() throws IOException, InterruptedException {
        return run("run", "--until-caught-up");
    }

    Usage snapshot() throws IOException, InterruptedException, SQLException {
        Usage usage = catchUp();
        verify("(%shistory.orders) = (%1$sorders)".formatted(OrderRows.sumFrom()));
        return usage;
    }

    /** Each row gets one older version. */
    Usage backfill() throws IOException, InterruptedException, SQLException {
        Sql.execute(
                database,
                "CREATE TABLE older AS SELECT "
                        + String.join(", ", OrderRows.COLUMNS).replace("status", "'new'::text AS status")
                        + ", created_at AS changed_at, 'I'::text AS op FROM orders");
        Sql.execute(database, "VACUUM ANALYZE older");
        Usage usage = run("backfill", "orders", "--from", "public.older", "--execute");
        verify(
                ("(%shistory.orders WHERE valid_to IS NULL) = (%1$sorders) AND (%1$solder) = (%1$shistory.orders WHERE valid_from = created_at"
                                + " AND (id, valid_to) IN (SELECT id, valid_from FROM history.orders WHERE is_current))")
                        .formatted(OrderRows.sumFrom()));
        return usage;
    }

    Usage replay() throws IOException, InterruptedException, SQLException {
        String before = TableFill.fingerprint(database, new TableName("history", "orders"));
        Usage usage = run("replay", "orders", "--execute");
        if (!before.equals(TableFill.fingerprint(database, new TableName("history", "orders")))) {
            throw new IllegalStateException("the replay has changed rows: " + Files.readString(log));
        }
        return usage;
    }

    Usage erase() throws IOException, InterruptedException, SQLException {
        int id = rows / 2 + erased++;
        Usage usage = run("erase", "orders", Integer.toString(id), "--execute");
        verify("count(*) = " + (rows - erased) + " AND bool_and(id <> " + id
                + ") FROM (SELECT DISTINCT id FROM history.orders) ids");
        return usage;
    }

    /** Returns how long an erasure has paused a running history, by the times of its lease in the control topic. */
    Duration eraseWhileRunning() throws Exception {
        try (Program running = new Program(Program.annals(config, ""), config.resolveSibling(name + "-run.log"))) {
            running.start();
            Sql.execute(database, "UPDATE orders SET status = 'seen' WHERE id = 1");
            Wait.until(
                    "a change to arrive",
                    () -> !running.isAlive()
                            || Sql.isTrue(
                                    database, "SELECT true FROM history.orders WHERE id = 1 AND status = 'seen'"));
            running.throwIfEnded();
            String broker = EmbeddedBroker.lastAddress(DataDir.broker(config.resolveSibling(name)));
            try (Cluster cluster = new Cluster(new Clients(Map.of("bootstrap.servers", broker), 1 << 20), false)) {
                Topic control =
                        cluster.topics().find(Control.topic(name).name()).orElseThrow();
                Map<Integer, Long> before = cluster.topics().ends(control);
                erase();
                LongSummaryStatistics times = new LongSummaryStatistics();
                cluster.reader().readAll(control, before, cluster.topics().stableEnds(control), entry -> {
                    if (new String(entry.key(), UTF_8).startsWith("orders/pause/")) {
                        times.accept(entry.timestamp());
                    }
                });
                running.terminate();
                return Duration.ofMillis(Math.subtractExact(times.getMax(), times.getMin()));
            }
        }
    }

    /** The rows a second at which Debezium, on its own defaults, reads the table when they are thrown away. */
    double debeziumRate() throws Exception {
        Map<String, String> settings = new HashMap<>(capture);
        settings.putAll(Map.of(
                "name", "alone",
                "plugin.name", "pgoutput",
                "table.include.list", "public.orders",
                "snapshot.mode", "initial_only",
                "poll.interval.ms", "10",
                "offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore"));
        AtomicLong read = new AtomicLong();
        AtomicLong first = new AtomicLong();
        AtomicLong last = new AtomicLong();
        CaptureEngine.Listener counter = new CaptureEngine.Listener() {
            @Override
            public List<SourceRecord> prepare(List<SourceRecord> batch) {
                if (!batch.isEmpty()) {
                    last.set(System.nanoTime());
                    first.compareAndSet(0, last.get());
                    read.addAndGet(batch.size());
                }
                return List.of();
            }

            @Override
            public ProducerRecord<byte[], byte[]> fit(ProducerRecord<byte[], byte[]> converted) {
                return converted;
            }

            @Override
            public boolean passed(SourceRecord record) {
                return false;
            }
        };
        try (CaptureEngine engine = CaptureEngine.start(settings, new MockProducer<>(), counter)) {
            Wait.until("Debezium's snapshot", () -> engine.hasEnded() || read.get() >= rows);
        }
        return read.get() * 1e9 / (last.get() - first.get());
    }

    @Override
    public void close() throws SQLException {
        database.close();
    }
}
