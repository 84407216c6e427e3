package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.ResumeCheck;
import io.annals.deployment.StoredProgress;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Publication;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.ChangeScan;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Outcomes;
import io.annals.engine.amend.read.Range;
import io.annals.engine.amend.read.Sums;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Event;
import io.annals.history.model.LastRow;
import io.annals.history.model.Note;
import io.annals.history.model.Result;
import io.annals.history.model.Truncates;
import io.annals.history.order.Marks;
import io.annals.history.order.Position;
import io.annals.history.rebuild.KeyRebuilder;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rebuild.ReplayLog;
import io.annals.history.rules.Rules;
import io.annals.input.debezium.ChangeDecoder;
import io.annals.input.debezium.Formats;
import io.annals.kafka.Groups;
import io.annals.schema.Origin;
import io.annals.schema.table.Action;
import io.annals.state.Binding;
import io.annals.state.DecoderMemory;
import io.annals.state.Progress;
import io.annals.state.Sweep;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.jspecify.annotations.Nullable;

/** Makes a history again from its change topic. */
public final class Replay implements AmendmentKind {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final Range range;
    private final KeptVersions kept;
    private final Rules rules;
    private final Outcomes outcomes;
    private final ChangeScan input;
    private final OldKeyRows oldKeyRows;
    private final BlankedColumns blanked;
    private final String beyondTopic;
    private Map<Integer, Long> first = Map.of();
    private Map<Integer, Long> end = Map.of();
    private List<Event.Truncate> truncates = List.of();
    private List<Event.Truncate> sortedTruncates = List.of();
    private Set<Origin> unswept = Set.of();
    /** The truncates that the history remembers and the change topic no longer has. */
    private Set<Origin> gone = Set.of();

    private @Nullable Placement placement;

    /** Whether the replay also applies what the history has not read, because the history cannot go on by itself. */
    private boolean readsAhead;

    public Replay(Workspace workspace, Formats formats, Range range, KeptVersions kept) {
        this.workspace = workspace;
        this.range = range;
        this.kept = kept;
        history = workspace.history();
        rules = new Rules(history.rules());
        outcomes = new Outcomes(workspace);
        blanked = new BlankedColumns(history);
        beyondTopic =
                "rows that are imported, or older than what " + history.input().topic() + " has, and are carried over";
        input = new ChangeScan(workspace, formats, outcomes);
        oldKeyRows = new OldKeyRows(workspace, kept, rules, new Log(List.of(), new Sums()));
    }

    @Override
    public void read() throws SQLException {
        workspace.catchUp(
                range.acceptsGaps()
                        ? ResumeCheck.Tolerance.ANY_GAP
                        : kept.makesUpForExpiredInput()
                                ? ResumeCheck.Tolerance.EXPIRED_START
                                : ResumeCheck.Tolerance.NONE);
        workspace.following().question().ifPresent(question -> {
            throw question;
        });
        StoredProgress stored = workspace.stored();
        readsAhead |= range.from() == null
                || range.acceptsGaps()
                || !kept.fitsState()
                || stored.hasHalted()
                || stored.progress().size() < workspace.input().partitions();
        if (readsAhead && range.to() != null) {
            throw Problem.usage(history.name()
                    + " has stopped, or has not run yet, so a replay must go to the topic's end. Leave out --to");
        }
        if (range.from() != null && workspace.topics().isCompacted(workspace.input())) {
            workspace
                    .messages()
                    .warn(
                            history.input().topic()
                                    + " is compacted. Each key keeps its versions up to the last one whose change is gone, and changes that made no version may be gone too");
        }
        first = range.first(workspace);
        end = range.end(workspace);
        kept.read();
        input.catchUp(readsAhead ? workspace.topics().stableEnds(workspace.input()) : workspace.applied(), first);
        truncates = input.truncates();
        unswept = input.unswept().stream().map(Event.Truncate::origin).collect(toSet());
        gone = truncates.stream()
                .filter(truncate -> !input.hasRead(truncate))
                .map(Event.Truncate::origin)
                .collect(toSet());
        sortedTruncates = sortedTruncates();
        placement = new Placement(workspace, input.forms());
        oldKeyRows.find();
    }

    private boolean readsWholeLog() {
        return range.isAll() || workspace.stored().needsSorting(history);
    }

    /** The truncates that a history in valid time is to retain. An ignored one stays ignored, unless all is made again. */
    private List<Event.Truncate> sortedTruncates() {
        List<Event.Truncate> seen = new ArrayList<>();
        return !history.byValidTime() || !history.rules().truncatesDelete()
                ? List.of()
                : truncates.stream()
                        .filter(truncate -> readsWholeLog()
                                || !workspace.isApplied(truncate.origin())
                                || workspace.stored().truncates().retained().contains(truncate))
                        .filter(truncate -> seen.stream().noneMatch(truncate::repeats) && seen.add(truncate))
                        .toList();
    }

    @Override
    public Decision decide(KeyData data, KeyRecord before, Report report) {
        Log erased = new Log(data.erased(), report.sums());
        data.erased().forEach(each -> erased.met(each.event(), Result.ignored()));
        List<Event.Located> events =
                data.events().stream().map(KeyData.SortedEvent::event).toList();
        KeyRecord start = new KeyRecord(
                kept.versions(data, before.versions(), report),
                kept.fitsState() ? before.state() : null,
                before.retained());
        KeyRebuilder.Scope scope = new KeyRebuilder.Scope(truncates, sortedTruncates, readsWholeLog());
        KeyRebuilder.Rebuilt rebuilt = KeyRebuilder.of(
                        rules, data.key(), start, workspace.stored().truncates())
                .replay(new Log(data.events(), report.sums()), events, scope, kept.derivation(data.key()));
        blanked.add(before.versions(), rebuilt.after().versions(), report.sums());
        String topic = history.input().topic();
        if (rebuilt.keptWhole()) {
            report.count(
                    "carried_over",
                    "keys with changes that neither late_window nor " + topic + " has kept, which keep their rows",
                    1);
        }
        if (rebuilt.keptVersions() > 0 && range.from() != null && !(kept instanceof DbtTable)) {
            report.count("beyond_topic", beyondTopic, rebuilt.keptVersions());
        }
        Integer partition = requireNonNull(placement).partition(data);
        int met =
                partition == null ? 0 : workspace.stored().truncates(partition).count();
        return new Decision(rebuilt.after(), partition, met, Action.WITHDRAW);
    }

    /** Unless it reads ahead, every event has been applied, however far the history has come since. */
    @Override
    public Object basis() {
        return List.of(
                readsAhead ? Map.copyOf(workspace.applied()) : false,
                first,
                end,
                truncates,
                sortedTruncates,
                unswept,
                gone,
                readsWholeLog(),
                requireNonNull(placement).basis(),
                oldKeyRows.revisions());
    }

    @Override
    public Effects conclude(Report report) {
        String bad = "records of " + history.input().topic() + " that cannot be applied with today's settings";
        long fresh = outcomes.endPass(report.sums(), () -> report.count("bad_records", bad, 1));
        report.count("new_records", "records that the history had not read yet, and that are applied too", fresh);
        if (report.counted("beyond_topic") > 0
                && history.input().source().stage().reshapes()) {
            report.note(
                    "A row that is carried over keeps its values: today's sql and hash_cols are not applied to it.");
        }
        kept.conclude(report);
        blanked.conclude(report, range.allowsBlanks() || range.from() == null);
        if (range.acceptsGaps()) {
            report.note(
                    workspace.gaps().isEmpty()
                            ? "No input is lost, so there is no gap to accept."
                            : "A key that changed in a gap is wrong until it changes again. To mend those from the source: annals reconcile "
                                    + history.name() + " --source JDBC_URL");
        }
        Binding binding = requireNonNull(placement).bind(input.keyColumns());
        if (placement.haveMoved()) {
            report.note(
                    "Keys have moved between partitions, and their state moves with them."
                            + (binding.hashed()
                                    ? ""
                                    : " Where they go cannot be foreseen, so restart the connector first: it must not use their old partitions again."));
        }
        return new Effects(binding, range.from() != null, input.firstUnread(), this::storeProgress, kept::afterCommit);
    }

    private void storeProgress(Publication publication) {
        Map<Integer, Sweep> sweeps = workspace.stored().sweeps();
        // Every partition must know of every truncate, to notice a change from before it that comes late.
        Truncates known = new Truncates(
                0,
                List.of(),
                sweeps.values().stream().map(sweep -> sweep.truncates().marks()).reduce(Marks.NONE, Marks::orElse),
                List.of());
        for (Event.Truncate truncate : truncates) {
            known = known.isResent(truncate) ? known : known.past(truncate);
        }
        for (int partition = 0; partition < workspace.input().partitions(); partition++) {
            int count = workspace.stored().truncates(partition).count();
            publication.store(
                    partition,
                    Sweep.ENTRY,
                    new Sweep(new Truncates(count, List.of(), known.marks(), sortedTruncates), "").encode());
            if (readsAhead) {
                long next = Math.max(
                        input.next().getOrDefault(partition, 0L),
                        workspace.applied().getOrDefault(partition, 0L));
                publication.store(
                        partition,
                        Progress.ENTRY,
                        new Progress(next, false, input.times(partition), outcomes.counts(partition)).encode());
                Optional<byte[]> memory = input.memory(partition);
                if (memory.isPresent()) {
                    publication.store(partition, DecoderMemory.ENTRY, DecoderMemory.encode(memory.get()));
                }
            }
        }
        outcomes.sendDeadLetters(publication::send);
        // A start would trust the group's offsets, which may be from before the gap.
        Groups groups = workspace.services().cluster().groups();
        if (range.acceptsGaps()
                && !groups.setCommitted(workspace.names().applicationId(), workspace.input(), workspace.applied())) {
            throw new ProducerFencedException("a copy of annals run has joined while the history was paused");
        }
    }

    private final class Log implements ReplayLog {
        /** The traits of the events whose outcome is counted. */
        private final IdentityHashMap<Event.Located, Set<KeyData.Trait>> traits = new IdentityHashMap<>(2);

        private final Sums sums;

        Log(List<KeyData.SortedEvent> counted, Sums sums) {
            this.sums = sums;
            counted.forEach(each -> traits.put(each.event(), each.traits()));
        }

        @Override
        public boolean isBeforeRange(Origin origin) {
            return !(origin instanceof Origin.Logged logged)
                    || (logged.offset() < first.getOrDefault(logged.partition(), 0L) && !unswept.contains(origin));
        }

        @Override
        public boolean isPastRange(Origin origin) {
            return origin instanceof Origin.Logged logged
                    && logged.offset() >= end.getOrDefault(logged.partition(), Long.MAX_VALUE)
                    && isApplied(origin);
        }

        @Override
        public boolean isApplied(Origin origin) {
            return workspace.isApplied(origin) && !unswept.contains(origin);
        }

        @Override
        public boolean isGone(Origin origin) {
            return gone.contains(origin);
        }

        @Override
        public @Nullable Position position(Origin origin, String server) {
            return ChangeDecoder.position(origin, server);
        }

        @Override
        public @Nullable LastRow oldKeyRow(Event.Change change) {
            return oldKeyRows.of(change);
        }

        @Override
        public void met(Event.Located event, Result result) {
            Set<KeyData.Trait> own = traits.get(event);
            if (own != null && !own.contains(KeyData.Trait.OLD_KEY_DELETE)) {
                outcomes.add(
                        (Origin.Logged) event.origin(),
                        own.contains(KeyData.Trait.REPLACED_CHARACTER) ? result.with(Note.REPLACED_CHARACTER) : result,
                        sums);
            }
        }
    }
}
