package io.annals.engine.amend.kinds;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.annals.config.HistoryConfig;
import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Publication;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.engine.amend.read.WorkspaceKeys;
import io.annals.history.model.Event;
import io.annals.history.model.KeyState;
import io.annals.history.rebuild.EventOrder;
import io.annals.history.rebuild.KeyRebuilder;
import io.annals.history.rebuild.KeyRecord;
import io.annals.history.rules.Rules;
import io.annals.input.ChangeReader;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.kafka.Cluster;
import io.annals.schema.Operation;
import io.annals.schema.Version;
import io.annals.state.Binding;
import io.annals.state.Progress;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Puts changes from files and tables before a history's first versions. */
public final class Backfill implements AmendmentKind {
    private final Workspace workspace;
    private final HistoryConfig history;
    private final Formats formats;
    private final List<String> sources;
    private final Rules rules;
    private @Nullable OlderChanges older;
    private Instant unread = Instant.MAX;

    /** The latest time of an older change, or of a version of one, whose key has only {@link #unread} to tell where its history starts. */
    private final AtomicReference<Instant> latestUnbounded = new AtomicReference<>(Instant.MIN);

    public Backfill(Workspace workspace, Formats formats, List<String> sources) {
        this.workspace = workspace;
        this.formats = formats;
        this.sources = sources;
        history = workspace.history();
        rules = new Rules(history.rules());
    }

    @Override
    public void read() throws IOException, SQLException {
        workspace.catchUpInPlace();
        peek();
        if (older == null) {
            older = new OlderChanges(workspace);
            older.read(sources);
        }
    }

    /** Reads each partition's next change, for its columns and its time. From that time on, the topic has every change. */
    private void peek() {
        Cluster cluster = workspace.services().cluster();
        unread = Instant.MAX;
        ChangeReader reader = new ChangeReader(history.input(), formats, workspace.stored()::memory);
        cluster.topics().stableEnds(workspace.input()).forEach((partition, end) -> {
            cluster.reader().read(workspace.input(), workspace.applied(), Map.of(partition, end), record -> {
                ChangeRecord read = ChangeRecord.of(record);
                if (read.size() <= history.input().maxRecordBytes()
                        && reader.peek(partition, read, new WorkspaceKeys(workspace)) instanceof Event.Change change) {
                    unread = Collections.min(List.of(unread, change.time()));
                    if (!change.deletes()) {
                        workspace.learn(change.row().layout());
                        return false;
                    }
                }
                return true;
            });
        });
    }

    @Override
    public Decision decide(KeyData data, KeyRecord before, Report report) {
        report.count(
                "erased_or_pruned",
                "changes that an erasure or a pruning covers, and that are passed over",
                data.erased().size());
        if (data.events().isEmpty()) {
            return Decision.inPlace(before, workspace.home(data));
        }
        KeyState state = before.state();
        List<Event.Located> changes =
                EventOrder.merge(changes(data.events()), requireNonNull(older).orderedTruncates());
        KeyRebuilder.Rebuilt rebuilt = KeyRebuilder.of(
                        rules, data.key(), before, workspace.stored().truncates())
                .backfill(changes, unread);
        if (rebuilt.passedOver() > 0) {
            report.count(
                    "passed_over",
                    "changes that are from the time that the history covers, "
                            + (history.byValidTime() ? "or behind late_window, " : "") + "and are passed over",
                    rebuilt.passedOver());
        }
        KeyRecord amended = rebuilt.after();
        if (before.versions().stream().allMatch(version -> version.origin().isImported())) {
            Stream<Instant> times = Stream.concat(
                    changes.stream().map(Event.Located::time),
                    amended.versions().stream().map(Version::validFrom));
            latestUnbounded.accumulateAndGet(
                    rebuilt.passedOver() > 0 ? Instant.MAX : times.reduce(Instant.MIN, ObjectUtils::max),
                    ObjectUtils::max);
        }
        if (state == null
                && amended.state() != null
                && amended.state().timeline().live() != null) {
            report.count(
                    "not_in_topic",
                    "live keys with no change in " + history.input().topic()
                            + " so far, which stay live even if the source has deleted them",
                    1);
        }
        return Decision.inPlace(amended, workspace.home(data));
    }

    /** Decides what a feed does not say: whether a row is an insert, and whether a row's end is a delete. */
    private static List<Event.Located> changes(List<KeyData.SortedEvent> events) {
        Set<Instant> starts = events.stream()
                .filter(each -> !each.event().deletes())
                .map(each -> each.event().origin().time())
                .collect(toSet());
        List<Event.Located> changes = new ArrayList<>();
        for (KeyData.SortedEvent each : events) {
            boolean live =
                    !changes.isEmpty() && !changes.get(changes.size() - 1).deletes();
            if (each.traits().contains(KeyData.Trait.UNSTATED_OPERATION)
                    && !live
                    && each.event() instanceof Event.Change change) {
                changes.add(change.as(Operation.INSERT, change.row()));
            } else if (!each.traits().contains(KeyData.Trait.ROW_END)
                    || !starts.contains(each.event().origin().time())) {
                changes.add(each.event());
            }
        }
        return changes;
    }

    /** A running history moves its next change on all the time, which matters only while that is among the older ones. */
    @Override
    public Object basis() {
        return unread.isAfter(latestUnbounded.get()) ? Instant.MAX : unread;
    }

    @Override
    public Effects conclude(Report report) {
        requireNonNull(older).describe(report);
        Binding binding = workspace.binding();
        return new Effects(
                binding.withKey(older.keyColumns(), binding.keyForm()), this::storeStart, Effects.AfterCommit.NOTHING);
    }

    /** A history that has not run yet needs progress, or its rows would seem to have lost their state. */
    private void storeStart(Publication publication) {
        workspace.applied().forEach((partition, next) -> {
            if (!workspace.stored().progress().containsKey(partition)) {
                publication.store(
                        partition, Progress.ENTRY, Progress.startingAt(next).encode());
            }
        });
    }
}
