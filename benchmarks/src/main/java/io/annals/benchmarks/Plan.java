package io.annals.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * What the parts of a run share.
 *
 * @param runs how often each figure is measured
 */
record Plan(Stage stage, Workload workload, int runs, Figures figures) {
    <T> List<T> repeat(Callable<T> run) throws Exception {
        return repeat(runs, run);
    }

    <T> List<T> repeat(int times, Callable<T> run) throws Exception {
        List<T> results = new ArrayList<>();
        while (results.size() < times) {
            results.add(run.call());
        }
        return results;
    }

    /** Records a warm contender's rounds from the change topic to the table, each checked.  */
    void toTable(String figure, Contender contender, Workload load, LeadQuery reference) throws Exception {
        figures.usage(figure, load.changes(), repeat(() -> {
            Usage usage = contender.feed(contender.next(load));
            reference.verify(contender.table(), contender.round());
            return usage;
        }));
    }
}
