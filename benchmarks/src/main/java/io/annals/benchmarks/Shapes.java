package io.annals.benchmarks;

import io.annals.postgres.Sql;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;

/** Annals alone, from JSON to the table, on other shapes of the workload. */
final class Shapes {
    private static final int WIDE_COLUMNS = 200;
    private static final int TIMES = 10;

    private final Plan plan;

    Shapes(Plan plan) {
        this.plan = plan;
    }

    void skewed() throws Exception {
        measure("skewed", plan.workload().withSkew());
    }

    /** With a tenth of the changes, which is twice the values. */
    void wide() throws Exception {
        measure("wide", Workload.of(plan.workload().changes() / TIMES).withColumns(WIDE_COLUMNS));
    }

    void tenfold() throws Exception {
        measure("tenfold", Workload.of(plan.workload().changes() * TIMES));
    }

    /** One run, for its peak memory: ten keys for each change of the workload, each inserted once. */
    void manyKeys() throws Exception {
        int lot = plan.workload().changes();
        List<Usage> lots = new ArrayList<>();
        try (Contender annals = Contender.annals(plan.stage(), "keys", Orders.COLUMNS);
                Connection database = plan.stage().connect()) {
            for (int turn = 0; turn < TIMES; turn++) {
                lots.add(annals.feed(Workload.inserts(lot, turn, TIMES)));
            }
            if (!Sql.isTrue(
                    database,
                    "SELECT count(*) = ? AND bool_and(is_current) FROM "
                            + annals.table().sql(),
                    (long) lot * TIMES)) {
                throw new IllegalStateException(annals.table() + " does not have one current row for each key");
            }
        }
        plan.figures().count("keys.keys", (long) lot * TIMES);
        plan.figures().usage("keys", lot, lots);
    }

    private void measure(String name, Workload workload) throws Exception {
        try (LeadQuery reference = new LeadQuery(plan.stage().connect(), name + "_lead", workload);
                Contender annals = Contender.annals(plan.stage(), name, workload.columns())) {
            annals.warmUp(workload);
            plan.toTable(name, annals, workload, reference);
        }
    }
}
