package io.annals.benchmarks;

import java.util.ArrayList;
import java.util.List;

/** Annals with and without a staging model. Their rounds alternate, so that a drift of the machine's speed meets both. */
final class SqlCost {
    /** It does a model's work, and changes no value, so that it writes as much as the other and is checked as that is. */
    private static final String MODEL = """
            tests: ["note like '%parcel%'"], sql: "select id, customer_id, lower(trim(status)) as status, quantity, amount, \
            case when quantity > 100 then 'large' else currency end as currency, paid, note, created_at, updated_at \
            from source where not (quantity < 0)"
            """.strip();

    private SqlCost() {}

    static void measure(Plan plan, LeadQuery reference) throws Exception {
        Stage stage = plan.stage();
        Workload workload = plan.workload();
        try (Contender plain = Contender.annals(stage, "plain", workload.columns());
                Contender sql = Contender.annals(
                        stage,
                        "sql",
                        stage.config("sql", true),
                        MODEL,
                        new Events(stage.changeTopic(Contender.input("sql"))))) {
            List<Contender> both = List.of(plain, sql);
            for (Contender contender : both) {
                contender.warmUp(workload);
            }
            List<List<Usage>> rounds = plan.repeat(() -> {
                List<Usage> usages = new ArrayList<>();
                for (Contender contender : both) {
                    usages.add(contender.feed(contender.next(workload)));
                    reference.verify(contender.table(), contender.round());
                }
                return usages;
            });
            plan.figures()
                    .usage(
                            "plain",
                            workload.changes(),
                            rounds.stream().map(round -> round.get(0)).toList());
            plan.figures()
                    .usage(
                            "sql",
                            workload.changes(),
                            rounds.stream().map(round -> round.get(1)).toList());
        }
    }
}
