package io.annals.run;

import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.base.Terminal;
import io.annals.config.HistoryConfig;
import io.annals.config.SettingTable;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import io.annals.deployment.source.CheckResult;
import io.annals.deployment.source.Following;
import io.annals.deployment.source.Mend;
import io.annals.engine.amend.Amendments;
import io.annals.engine.amend.kinds.Reconcile;
import io.annals.engine.amend.publish.Report;
import io.annals.history.model.Settings;
import io.annals.inspect.verify.Against;
import io.annals.inspect.verify.DriftCheck;
import io.annals.inspect.verify.SourceInspection;
import io.annals.kafka.Topic;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;

/** Compares a running history with its source and reconciles it: for capture's mends, and for source_check. */
record Mending(Services services, Following following, Topic output) {
    /** Thrown for a partition's removal under {@code truncates: stop}, which ends the history and not only the mend. */
    static final class Halt extends RuntimeException {
        private static final long serialVersionUID = 1;

        Halt(Problem problem) {
            super(problem);
        }
    }

    private HistoryConfig history() {
        return following.asStored();
    }

    /** Does the mends, and notes them as done. Removals that the catalog proves come first, so that the limit on the others does not count them. */
    void mend(List<Mend> mends) throws IOException, SQLException {
        for (Mend mend : mends.stream()
                .sorted(Comparator.comparing(each -> each.removal() == Mend.Removal.UNEXPLAINED))
                .toList()) {
            if (services.database() == null) {
                record(
                        "mend-" + mend.number(),
                        Incident.Kind.GAP,
                        mend.cause()
                                + ". With no postgres block, the history cannot be compared with the source, and rows that have gone stay current");
            } else {
                mend(mend);
            }
        }
        services.control().send(following.mendedRecord(mends.get(mends.size() - 1)));
    }

    private void mend(Mend mend) throws IOException, SQLException {
        HistoryConfig history = history();
        Against source = Against.ofCapture(services.config(), Against.USUAL_PATIENCE, true)
                .orElseThrow();
        DriftCheck.Differences found = new DriftCheck(services, history, source).find(mend.partition());
        if (found.vanished() + found.others() == 0) {
            return;
        }
        Settings.OnTruncate truncates = history.rules().onTruncate();
        if (found.vanished() > 0
                && mend.removal() == Mend.Removal.WITH_PARTITION
                && truncates == Settings.OnTruncate.STOP) {
            throw new Halt(Problem.stop(history.name() + ": " + mend.cause()
                    + ". To carry on, set truncates to delete, which ends its rows, or to ignore"
                    + history.place("truncates")));
        }
        // Rows that were archived earlier cannot be told from those that have gone now.
        boolean keepsVanished = truncates == Settings.OnTruncate.IGNORE && mend.removal() != Mend.Removal.WITH_TABLE;
        if (!mend.announced()
                || (keepsVanished && found.vanished() > 0 && mend.removal() == Mend.Removal.UNEXPLAINED)) {
            record(
                    "mend-" + mend.number(),
                    Incident.Kind.SCHEMA,
                    mend.cause() + ". The history has " + describe(found, keepsVanished));
        }
        if (!keepsVanished || found.others() > 0) {
            reconcile(
                    source,
                    found,
                    keepsVanished,
                    mend.removal() == Mend.Removal.UNEXPLAINED ? Reconcile.Limit.UNASKED : Reconcile.Limit.NONE);
        }
    }

    /** Makes a source_check, and stores its result. */
    CheckResult check() throws IOException, SQLException {
        HistoryConfig history = history();
        Against source = Against.configured(services.config(), history, Against.USUAL_PATIENCE, true)
                .orElseThrow();
        DriftCheck.Differences found = new DriftCheck(services, history, source).find(null);
        boolean keepsVanished = history.rules().onTruncate() == Settings.OnTruncate.IGNORE;
        long keys = found.others() + (keepsVanished ? 0 : found.vanished());
        String detail = describe(found, keepsVanished);
        verifyUnmigrated();
        if (keys == 0) {
            return store(CheckResult.Verdict.OK, 0, detail);
        }
        // The same finding again is no new incident.
        if (following
                .checked()
                .filter(last -> last.verdict() == CheckResult.Verdict.DIFFERS && last.keys() == keys)
                .isEmpty()) {
            record("drift-" + UUID.randomUUID(), Incident.Kind.DRIFT, "source_check: " + detail);
        }
        CheckResult differs = store(CheckResult.Verdict.DIFFERS, keys, detail);
        if (!history.values().get(SettingTable.SOURCE_CHECK).get(SettingTable.MEND)) {
            return differs;
        }
        try {
            reconcile(source, found, keepsVanished, Reconcile.Limit.UNASKED);
            return store(CheckResult.Verdict.MENDED, keys, detail);
        } catch (Problem refusal) {
            return store(
                    CheckResult.Verdict.DIFFERS,
                    keys,
                    detail + ". They are not mended: "
                            + Strings.CS.removeStart(refusal.withoutValues(), history.name() + ": "));
        }
    }

    /** What a migration has just done is capture's to mend, and no drift. */
    private void verifyUnmigrated() {
        Following now = Following.read(services, history());
        if (!now.hasNamesOf(following)
                || now.isSnapshotDue()
                || !now.mends().equals(following.mends())
                || now.trouble().isPresent()) {
            throw new CancellationException();
        }
    }

    CheckResult store(CheckResult.Verdict verdict, long keys, String detail) {
        CheckResult result = new CheckResult(Instant.now(), verdict, keys, detail);
        services.control().send(following.checkedRecord(result));
        return result;
    }

    private void reconcile(Against source, DriftCheck.Differences found, boolean keepsVanished, Reconcile.Limit limit)
            throws IOException, SQLException {
        verifyUnmigrated();
        HistoryConfig history = history();
        Report report = new Amendments(services, history, true)
                .mend(new SourceInspection(source, found.scope(), keepsVanished), limit);
        services.messages().say("reconciled: " + report.summary());
        if (report.counted("not_corrected") > 0 && history.rules().staleUpdatedAt() != Settings.StaleUpdatedAt.IGNORE) {
            throw Problem.stop(history.name() + ": the history's types cannot take the values of "
                    + Terminal.count(report.counted("not_corrected"), "key")
                    + ". Update one of those rows in the source");
        }
    }

    private static String describe(DriftCheck.Differences found, boolean keepsVanished) {
        String counts = found.vanished() + found.others() == 0
                ? "no key differs from the source"
                : String.format(
                        Locale.ROOT,
                        "keys that have gone from the source%s: %,d; that are missing or differ: %,d",
                        keepsVanished && found.vanished() > 0 ? ", and stay current under truncates: ignore" : "",
                        found.vanished(),
                        found.others());
        return Stream.concat(Stream.of(counts), found.notes().stream().map(note -> Strings.CS.removeEnd(note, ".")))
                .collect(joining(". "));
    }

    void record(String name, Incident.Kind kind, String detail) {
        services.messages().say(detail);
        services.control()
                .send(services.control().incidentRecord(history().id(), output, Incident.now(name, kind, detail)));
    }
}
