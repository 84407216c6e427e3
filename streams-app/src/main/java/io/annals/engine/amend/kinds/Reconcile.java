package io.annals.engine.amend.kinds;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.source.Following;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.KeyRecords;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.history.rebuild.Corrections;
import io.annals.history.rebuild.KeyRebuilder;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rules.Rules;
import io.annals.schema.Origin;
import io.annals.schema.RawJson;
import io.annals.schema.Version;
import io.annals.state.Scratch;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Brings current rows into line with the source, where the changes that would have done so never came. */
public final class Reconcile implements AmendmentKind {
    /**
     * How many of the live keys may be closed.
     *
     * @param keys so many may be closed whatever their share
     */
    public record Limit(double fraction, long keys) {
        public static final Limit NONE = new Limit(1, 0);

        /** For a reconcile that nobody has asked for. A few rows of a small table are no mass delete. */
        public static final Limit UNASKED = new Limit(0.1, 5);
    }

    private static final String LIVE = "live keys";

    private final Workspace workspace;
    private final HistoryConfig history;
    private final SourceComparison source;
    private final Limit limit;
    private final Rules rules;
    private SourceComparison.@Nullable Summary summary;
    private final boolean isByHand;

    /** One that a person has asked for also settles the doubts that were waiting for a person. */
    public Reconcile(Workspace workspace, SourceComparison source, Limit limit, boolean isByHand) {
        this.isByHand = isByHand;
        this.workspace = workspace;
        this.source = source;
        this.limit = limit;
        history = workspace.history();
        rules = new Rules(history.rules());
    }

    @Override
    public void read() throws SQLException {
        workspace.catchUpInPlace();
        if (workspace.stored().hasHalted() || !workspace.stored().isSettled(Map.of())) {
            throw Problem.stop(history.name()
                    + " has stopped at a record, or has a truncate to finish. Let annals run catch up first");
        }
        if (workspace.renamesRows()) {
            throw Problem.stop(history.name() + " has columns to rename. Let annals run catch up first");
        }
        if (summary == null) {
            summary = source.look(
                    workspace.services(), history, workspace.scratch(), workspace.widestLayout(), this::remember);
        }
    }

    /** Notes a difference, with a fingerprint of the key's state that shows any later change of the key. */
    private void remember(SourceComparison.Discrepancy found) {
        Key key = found.key();
        String fingerprint = fingerprint(workspace.sorter().get(key), found.liveId());
        String note = RawJson.text(Map.of("at", found.at().toString(), "checked", fingerprint, "same", found.same()));
        workspace.scratch().put(Scratch.Space.CHECKED, key.text(), note.getBytes(UTF_8));
        if (found.row() != null) {
            Event.Change seen = Corrections.found(found.row(), found.unknown(), new Origin.Correction(found.at(), 0));
            workspace.sorter().putEvent(key, KeyData.SortedEvent.of(seen, Set.of()), 0);
        }
    }

    private static String fingerprint(KeyData data, @Nullable String liveId) {
        return liveId
                + data.states().stream()
                        .map(state -> " " + DigestUtils.sha256Hex(state.value()))
                        .collect(joining());
    }

    @Override
    public Decision decide(KeyData data, KeyRecord before, Report report) {
        Decision decision = Decision.inPlace(correct(data, before, report), workspace.home(data));
        // Else a partition that is dropped every day would leave a table every day.
        return isByHand ? decision : decision.withoutCopies();
    }

    private KeyRecord correct(KeyData data, KeyRecord before, Report report) {
        Version current = before.versions().stream()
                .filter(version -> version.isOpen() && !version.isTombstone())
                .findAny()
                .orElse(null);
        if (current != null) {
            report.sums().add(LIVE, 1);
        }
        byte[] stored =
                workspace.scratch().get(Scratch.Space.CHECKED, data.key().text());
        if (stored == null || !(RawJson.parse(new String(stored, UTF_8)) instanceof Map<?, ?> checked)) {
            return before;
        }
        if (!fingerprint(data, current == null ? null : current.id()).equals(checked.get("checked"))) {
            report.count(
                    "changed_since",
                    "keys that have changed since they were checked, or are wrong only in the table, and are left alone",
                    1);
            return before;
        }
        Event.Change change = correction(data, before, current, checked);
        KeyRecord amended = KeyRebuilder.of(
                        rules, data.key(), before, workspace.stored().truncates())
                .correct(change);
        if (amended.versions().equals(before.versions())) {
            report.count(
                    "not_corrected",
                    "keys that differ in a way of which the history's settings or types make no version",
                    1);
        } else if (change.deletes()) {
            report.count("closed", "keys that are no longer in the source, and are closed", 1);
        } else if (current == null) {
            report.count("opened", "keys that are only in the source, and are opened", 1);
        } else {
            report.count("corrected", "keys that differ from the source, and get a new version", 1);
        }
        return amended;
    }

    private Event.Change correction(KeyData data, KeyRecord before, @Nullable Version current, Map<?, ?> checked) {
        // A replay puts it among the key's changes by its time, and the source's clock may have been set back.
        Instant at = before.times()
                .map(time -> time.plus(1, ChronoUnit.MICROS))
                .reduce(Instant.parse(String.valueOf(checked.get("at"))), ObjectUtils::max);
        Origin origin = new Origin.Correction(
                at,
                KeyRecords.usualHome(
                        data.key(), workspace.home(data), workspace.input().partitions()));
        if (data.events().isEmpty()) {
            return Corrections.vanished(requireNonNull(current), origin);
        }
        Event.Change seen = (Event.Change) data.events().get(0).event();
        List<String> same = ((List<?>) requireNonNull(checked.get("same")))
                .stream().map(String::valueOf).toList();
        return Corrections.found(
                current == null ? seen.row() : Corrections.respelt(seen.row(), same, current),
                seen.unavailable(),
                origin);
    }

    @Override
    public Effects conclude(Report report) {
        long live = report.sums().of(LIVE);
        long closed = report.counted("closed");
        if (closed > limit.keys() && (double) closed / live > limit.fraction()) {
            throw Problem.stop(String.format(
                    Locale.ROOT,
                    "%s: the source lacks %,d of the %,d live keys, and --max-fraction allows %s%%. Nothing was changed. If it is the right source, raise --max-fraction",
                    history.name(),
                    closed,
                    live,
                    BigDecimal.valueOf(limit.fraction())
                            .movePointRight(2)
                            .stripTrailingZeros()
                            .toPlainString()));
        }
        requireNonNull(summary).notes().forEach(report::note);
        Following following = workspace.following();
        boolean settles = isByHand && summary.isWhole();
        if (isByHand && !settles && following.isInDoubt()) {
            report.note(
                    "The history stays in doubt until it has every column. Update one row in the source, let annals run take that, and reconcile again.");
        }
        return new Effects(
                workspace.binding(),
                publication -> {
                    if (settles) {
                        following.settlingRecords().forEach(publication::note);
                    }
                },
                Effects.AfterCommit.NOTHING);
    }
}
