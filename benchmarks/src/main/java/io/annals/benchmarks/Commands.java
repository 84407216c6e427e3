package io.annals.benchmarks;

import io.annals.postgres.Sql;
import io.annals.schema.table.TableName;
import java.io.BufferedOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** The commands that need no server, each timed from the start of its process to the end. */
final class Commands {

    private static final String PROGRAM = System.getProperty("annals.program");
    private static final int MAX_WAIT_SECONDS = 120;
    private static final double QUIET_CORES = 0.1;

    private final Plan plan;
    private final Path output;

    Commands(Plan plan) {
        this.plan = plan;
        output = plan.stage().folder().resolve("output");
    }

    void help() throws Exception {
        awaitQuiet();
        plan.figures()
                .ratio(
                        "help.seconds",
                        Usage.median(plan.repeat(() -> run(PROGRAM, "--help"))).seconds());
    }

    /** @param other another release, or null */
    void build(LeadQuery reference, @Nullable Path other) throws Exception {
        Path events = plan.stage().folder().resolve("events.jsonl");
        Orders orders = new Orders(Orders.COLUMNS);
        Encoding json = new JsonEncoding(orders.envelope());
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(events), 1 << 20)) {
            for (Iterator<Change> changes = plan.workload().round(0).iterator(); changes.hasNext(); ) {
                out.write(json.bytes(orders.event(changes.next())));
                out.write('\n');
            }
        }
        Path config = Files.writeString(
                events.resolveSibling("build.yml"),
                "histories: [{name: orders, topic: shop.public.orders, config: {unique_key: id}}]");
        String[] arguments = {"build", "-c", config.toString(), "-o", "jsonl", events.toString()};
        awaitQuiet();
        List<Usage> theirs = new ArrayList<>();
        plan.figures().usage("build", plan.workload().changes(), plan.repeat(() -> {
            if (other != null) {
                theirs.add(run(other.toString(), arguments));
            }
            return run(PROGRAM, arguments);
        }));
        if (other != null) {
            plan.figures().usage("build.other", plan.workload().changes(), theirs);
        }
        Files.delete(events);
        verify(reference);
    }

    private void verify(LeadQuery reference) throws Exception {
        try (Connection database = plan.stage().connect();
                InputStream rows = Files.newInputStream(output)) {
            Sql.execute(database, "CREATE SCHEMA build; CREATE UNLOGGED TABLE build.lines (line json)");
            // The rows have no backslash or tab, so each is one cell as it is.
            database.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY build.lines FROM STDIN", rows);
            Sql.execute(
                    database,
                    "CREATE VIEW build.orders AS SELECT version.* FROM build.lines, json_to_record(line) AS version("
                            + new Orders(Orders.COLUMNS).definition()
                            + ", is_deleted boolean, valid_from timestamptz, valid_to timestamptz)");
        }
        reference.verify(new TableName("build", "orders"), 0);
        plan.stage().clear("build");
    }

    /** The broker and the database go on clearing up after an earlier part. */
    private static void awaitQuiet() throws Exception {
        for (int second = 0; second < MAX_WAIT_SECONDS; second++) {
            if (Usage.of(List.of(), () -> Wait.pause(Duration.ofSeconds(1))).machineCpuSeconds() < QUIET_CORES) {
                return;
            }
        }
    }

    private Usage run(String program, String... arguments) throws Exception {

        return Usage.ofWhole(new ProcessBuilder(
                        Stream.concat(Stream.of(program), Stream.of(arguments)).toList())
                .redirectOutput(output.toFile())
                .redirectError(Redirect.INHERIT));
    }
}
