package io.annals.benchmarks;

import static java.util.Objects.requireNonNullElse;

import io.annals.benchmarks.faults.FaultRun;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "benchmarks/run",
        description = "With no command: Annals beside its alternatives, then its limits. See docs/performance.md.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {
            Bulk.class,
            LargeBackfill.class,
            LateChanges.class,
            Recovery.class,
            FaultRun.class,
            ExplorerPages.class
        })
public final class Benchmarks implements Callable<Integer> {
    private enum Part {
        AVRO,
        JSON,
        USUAL,
        FLOOR,
        LEAD,
        SQL,
        SKEWED,
        WIDE,
        TENFOLD,
        KEYS,
        LATENCY,
        HISTORIES,
        EXTRACT,
        EXTRACT_TENFOLD,
        LAKE,
        LAKE_COMMITS,
        LAKE_KEYS,
        BUILD,
        HELP
    }

    private record Ratio(String name, String ours, String theirs) {}

    private static final List<Ratio> RATIOS = List.of(
            new Ratio("end_to_end_json", "json", "usual"),
            new Ratio("end_to_end_avro", "avro", "usual"),
            new Ratio("topology_vs_floor", "json.topology", "floor"),
            new Ratio("writer_vs_stock_sink", "json.writer", "usual.writer"),
            new Ratio("writer_vs_copy", "json.writer", "copy"),
            new Ratio("sql_vs_plain", "sql", "plain"),
            new Ratio("lake_vs_postgres", "lake", "lake.postgres"),
            new Ratio("build_vs_other", "build", "build.other"),
            new Ratio("tenfold_vs_json", "tenfold", "json"));

    private static final Set<Part> SIDE_BY_SIDE = EnumSet.range(Part.AVRO, Part.LEAD);

    @Mixin
    private Figures figures = new Figures();

    @Option(names = "--comparison", description = "Only the comparison, with one round of each contender.")
    private boolean comparison;

    @Option(names = "--quick", description = "As --comparison, with fewer changes.")
    private boolean quick;

    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Some of: ${COMPLETION-CANDIDATES}.")
    private Set<Part> only = Set.of();

    @Option(names = "--changes", description = "The changes in a round (default: 1000000, or with --quick 200000).")
    private @Nullable Integer changes;

    @Option(
            names = "--runs",
            description = "How often each figure is measured (default: 3, or for the comparison alone 1).")
    private @Nullable Integer runs;

    @Option(
            names = "--beside",
            paramLabel = "PROGRAM",
            description = "Another release's bin/annals, whose build is measured by turns with this one's.")
    private @Nullable Path other;

    @Option(
            names = "--flow",
            description = "The changes a second under which latency is measured (default: ${DEFAULT-VALUE}).")
    private int flow = 5000;

    private Benchmarks() {}

    public static void main(String[] arguments) {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        System.exit(new CommandLine(new Benchmarks())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Workload workload = Workload.of(requireNonNullElse(changes, quick ? 200_000 : 1_000_000));
        boolean isShort = quick || comparison;
        Set<Part> parts = !only.isEmpty() ? EnumSet.copyOf(only) : isShort ? SIDE_BY_SIDE : EnumSet.allOf(Part.class);
        try (Owned owned = new Owned()) {
            Plan plan = new Plan(owned.add(new Stage()), workload, requireNonNullElse(runs, isShort ? 1 : 3), figures);
            try (LeadQuery reference = new LeadQuery(plan.stage().connect(), "lead", workload)) {
                SideBySide contenders = new SideBySide(plan, reference);
                for (Part part : parts) {
                    Progress.say("measuring " + part.name().toLowerCase(Locale.ROOT));
                    switch (part) {
                        case JSON -> contenders.json();
                        case AVRO -> contenders.avro();
                        case USUAL -> contenders.usual();
                        case FLOOR -> contenders.floor();
                        case LEAD -> contenders.lead();
                        case SQL -> SqlCost.measure(plan, reference);
                        case SKEWED -> new Shapes(plan).skewed();
                        case WIDE -> new Shapes(plan).wide();
                        case TENFOLD -> new Shapes(plan).tenfold();
                        case KEYS -> new Shapes(plan).manyKeys();
                        case LATENCY -> new Latency(plan, flow).measure();
                        case HISTORIES -> ManyHistories.measure(plan);
                        case EXTRACT -> ExtractCost.measure(plan, "extract", workload.changes(), true);
                        case EXTRACT_TENFOLD ->
                            ExtractCost.measure(plan, "extract_tenfold", 10 * workload.changes(), false);
                        case LAKE -> new LakeCost(plan, "lake").backlog(reference);
                        case LAKE_COMMITS -> new LakeCost(plan, "lake_commits").commits();
                        case LAKE_KEYS -> new LakeCost(plan, "lake_keys").manyKeys();
                        case BUILD -> new Commands(plan).build(reference, other);
                        case HELP -> new Commands(plan).help();
                    }
                }
            }
        } finally {
            // A part that fails does not cost the hours of those before it.
            RATIOS.forEach(ratio -> figures.rateRatio(ratio.name, ratio.ours, ratio.theirs));
            figures.print();
        }
        return 0;
    }
}
