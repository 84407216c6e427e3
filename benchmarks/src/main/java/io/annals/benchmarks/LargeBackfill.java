package io.annals.benchmarks;

import io.annals.postgres.Sql;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "backfill",
        description =
                "A large backfill in a heap of 512 MB, with transactions of at most a minute, and then an erasure.")
final class LargeBackfill implements Callable<Integer> {
    private static final int CHANGES_PER_KEY = 10;

    /** Each key's changes are spread over the whole table, an hour apart, and each has another plan. */
    private static final String CHANGES = """
            CREATE UNLOGGED TABLE older AS SELECT n %% %1$d AS id, 'plan ' || n / %1$d AS plan, (n %% 100000 / 100.0)::numeric(12, 2) AS amount,
              timestamptz '2020-01-01' + n / %1$d * interval '1 hour' AS changed_at, CASE WHEN n < %1$d THEN 'I' ELSE 'U' END AS op
            FROM generate_series(0, %2$d - 1) n""";

    /** What the rows must be follows from how the changes are made. */
    private static final String IS_EXACT = """
            SELECT (SELECT (count(*), sum(hashtextextended((id, plan, amount, valid_from, valid_to)::text, 0))) FROM history.t)
              = (SELECT (count(*), sum(hashtextextended((id, plan, amount, changed_at,
                  CASE WHEN plan <> 'plan %d' THEN changed_at + interval '1 hour' END)::text, 0))) FROM older)""".formatted(CHANGES_PER_KEY - 1);

    @Mixin
    private Figures figures = new Figures();

    @Option(names = "--keys", description = "The keys, each with ten changes (default: ${DEFAULT-VALUE}).")
    private int keys = 2_000_000;

    @Override
    public Integer call() throws Exception {
        try (Stage stage = new Stage(Map.of("transaction.max.timeout.ms", "60000"));
                Connection database = stage.connect()) {
            Sql.execute(database, CHANGES.formatted(keys, (long) keys * CHANGES_PER_KEY));
            Path config = Files.writeString(
                    stage.folder().resolve("large.yml"),
                    stage.config("large", true)
                            + """
                    data_dir: large
                    histories:
                      - name: t
                        topic: %s
                        config:
                          schema: history
                          unique_key: id
                          column_types: {id: bigint, plan: text, amount: 'numeric(12,2)'}
                          change_feed: {time_col: changed_at, operation_col: op}
                    """.formatted(stage.changeTopic("large.in").name()));
            measure("backfill", config, "--from", "public.older");
            if (!Sql.isTrue(database, IS_EXACT)) {
                throw new IllegalStateException("the history differs from its changes");
            }
            measure("erase", config, "1");
            if (Sql.isTrue(database, "SELECT true FROM history.t WHERE id = 1")) {
                throw new IllegalStateException("the erased key has rows");
            }
        } finally {
            figures.print();
        }
        return 0;
    }

    private void measure(String command, Path config, String... arguments) throws Exception {
        ProcessBuilder annals = Program.annals(config, "-Xmx512m", command, "t", "--execute");
        annals.command().addAll(List.of(arguments));
        Usage usage = Usage.ofWhole(annals.redirectOutput(Redirect.DISCARD).redirectError(Redirect.INHERIT));
        figures.count(command + ".seconds", Math.round(usage.seconds()));
        figures.count(command + ".peak_megabytes", Math.round(usage.peakMegabytes()));
    }
}
