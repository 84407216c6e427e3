package io.annals.benchmarks;

import io.annals.embedded.Loopback;
import io.annals.schema.registry.Registry;
import java.util.List;
import java.util.Map;

/** Annals and its alternatives, one after the other, on the same changes.  */
final class SideBySide {
    private final Plan plan;
    private final Stage stage;
    private final Workload workload;
    private final LeadQuery reference;

    SideBySide(Plan plan, LeadQuery reference) {
        this.plan = plan;
        this.reference = reference;
        stage = plan.stage();
        workload = plan.workload();
    }

    void lead() throws Exception {
        record("lead", plan.repeat(reference::run));
    }

    void json() throws Exception {
        PlainCopy copy;
        int round;
        try (Contender annals = Contender.annals(stage, "json", workload.columns())) {
            wholeAndInHalves("json", annals);
            round = annals.round();
            copy = new PlainCopy(stage, annals.table(), round);
        }
        try (copy) {
            record("copy", plan.repeat(copy::run));
            reference.verify(PlainCopy.TABLE, round);
        }
    }

    void avro() throws Exception {
        int port = Loopback.freePort(0);
        String url = OtherPrograms.registryUrl(port);
        try (Program server = stage.start("registry", OtherPrograms.registry(stage.folder(), port))) {
            Registry registry = new Registry(Map.of("url", url));
            Wait.until(
                    "the registry",
                    () -> !server.isAlive() || registry.subject("none").isEmpty());
            server.throwIfEnded();
            try (Contender annals = Contender.annals(
                    stage,
                    "avro",
                    stage.config("avro", true) + "schema_registry: {url: '" + url + "'}\n",
                    "",
                    new Events(stage.changeTopic(Contender.input("avro")), workload.columns(), registry))) {
                whole("avro", annals);
            }
        }
    }

    void usual() throws Exception {
        Events events = new Events(stage.changeTopic(Contender.input("usual")));
        try (Contender usual = new Contender(
                stage,
                "usual",
                events,
                Baseline.start(stage, "usual", Baseline.Kind.USUAL),
                OtherPrograms.stockSink(stage, "usual"))) {
            wholeAndInHalves("usual", usual);
        }
    }

    /** It makes no history, so there is none to check. */
    void floor() throws Exception {
        Events events = new Events(stage.changeTopic(Contender.input("floor")));
        try (Contender floor =
                new Contender(stage, "floor", events, Baseline.start(stage, "floor", Baseline.Kind.FLOOR), null)) {
            floor.warmUp(workload);
            // Its rounds are so short that one flush or one late commit would decide the figure.
            record("floor", plan.repeat(Math.max(3, plan.runs()), () -> floor.feed(floor.next(workload))));
        }
    }

    private void whole(String name, Contender contender) throws Exception {
        contender.warmUp(workload);
        plan.toTable(name, contender, workload, reference);
    }

    private void wholeAndInHalves(String name, Contender contender) throws Exception {
        whole(name, contender);
        List<Contender.Halves> runs = plan.repeat(() -> {
            Contender.Halves halves = contender.feedInHalves(contender.next(workload));
            reference.verify(contender.table(), contender.round());
            return halves;
        });
        record(name + ".topology", runs.stream().map(Contender.Halves::topology).toList());
        record(name + ".writer", runs.stream().map(Contender.Halves::writer).toList());
    }

    private void record(String name, List<Usage> runs) {
        plan.figures().usage(name, workload.changes(), runs);
    }
}
