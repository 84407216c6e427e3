package io.annals.deployment.source;

import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import java.util.ArrayList;
import java.util.List;

/** Words the reasons to doubt a history that a person must settle. */
public final class Doubts {
    private Doubts() {}

    public static List<String> forPerson(Services services, Following following) {
        HistoryConfig history = following.asStored();
        List<String> doubts = new ArrayList<>();
        List<Incident> incidents = services.cluster()
                .topics()
                .find(history.output().topic())
                .map(output -> services.control().incidents(history.id(), output))
                .orElse(List.of());
        for (Mend mend : following.mends()) {
            if (mend.byHand()) {
                doubts.add(leftToPerson(history, mend));
            }
            incidents.stream()
                    .filter(incident -> incident.name().equals(failedMend(mend)))
                    .map(Incident::detail)
                    .forEach(doubts::add);
        }
        following
                .checked()
                .filter(result -> !result.isWell())
                .ifPresent(result -> doubts.add("source_check: " + result.detail()
                        + (result.verdict() == CheckResult.Verdict.DIFFERS
                                ? ". To mend that: annals reconcile " + history.name() + " --execute"
                                : "")));
        following.refusal().ifPresent(refusal -> doubts.add(refusal.reason()));
        if (following.hasPartOfExtract() && !services.control().isAtWork(history.id(), Control.Work.EXTRACT)) {
            doubts.add(ExtractNotes.UNFINISHED);
        }
        return doubts.stream().map(doubt -> history.name() + ": " + doubt).toList();
    }

    public static String leftToPerson(HistoryConfig history, Mend mend) {
        return mend.cause()
                + ", and its rows are not read again unasked (max_mend_size, or snapshot.mode: no_data). To mend the history: annals reconcile "
                + history.name() + " --execute";
    }

    /** The name of the incident which says that a mend could not be made. */
    public static String failedMend(Mend mend) {
        return "mend-" + mend.number() + "-failed";
    }
}
