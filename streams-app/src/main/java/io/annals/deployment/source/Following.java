package io.annals.deployment.source;

import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.config.SettingTable;
import io.annals.deployment.Control;
import io.annals.deployment.Services;
import io.annals.history.model.ColumnNames;
import io.annals.input.debezium.SourceSettings;
import io.annals.input.extract.Extract;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.schema.table.TableName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** How far one history has followed its source, at one reading of the control topic: its columns' names, and the reasons to doubt its rows. */
public final class Following {
    private final SourceNotes notes;
    private final HistoryConfig history;
    private final long position;
    private final SourceNotes.@Nullable Delivered delivered;
    private final String topicId;
    private final @Nullable TableReport report;
    private final SourceNotes.AppliedNames applied;
    private final ColumnNames wanted;
    private final int mended;
    private final @Nullable CheckResult checked;
    private final @Nullable Extract extract;
    private final ExtractNotes.@Nullable Refusal refusal;
    private final boolean hasPartOfExtract;

    /** Whether the rows are to keep the names that they have, whatever the source's columns are called today. */
    private final boolean keepsNames;

    private Following(SourceNotes notes, HistoryConfig configured, String topicId, boolean keepsNames) {
        this.keepsNames = keepsNames;
        this.notes = notes;
        this.topicId = topicId;
        position = notes.log().position();
        delivered = configured.input().source().captured() ? notes.delivered().orElse(null) : null;
        report = notes.report(configured.namedTopic()).orElse(null);
        history = report == null ? configured : configured.reading(report.topic());
        applied = notes.names(history.id(), topicId);
        wanted = keepsNames
                ? applied.names()
                : (report == null
                                ? names(
                                        history,
                                        applied.names().captured(),
                                        applied.names().inSettings())
                                : names(history, report.renamed(), report.renamedInSettings()))
                        .after(applied.names());
        mended = report == null ? 0 : notes.mended(history.id(), topicId, report);
        checked = history.values().find(SettingTable.SOURCE_CHECK) == null
                ? null
                : notes.checked(history.id(), topicId).orElse(null);
        Optional<ExtractNotes> extracts = Optional.of(new ExtractNotes(notes.log(), history.id()))
                .filter(any -> history.input().isExtracted());
        extract = extracts.flatMap(ExtractNotes::last)
                .map(ExtractNotes.Last::extract)
                .orElse(null);
        refusal = extracts.flatMap(ExtractNotes::refusal).orElse(null);
        hasPartOfExtract = extracts.filter(ExtractNotes::isUnfinished).isPresent();
    }

    /** Reads the control topic to its end. */
    public static Following read(Services services, HistoryConfig history) {
        return read(services.cluster(), services.control(), history);
    }

    public static Following read(Cluster cluster, Control control, HistoryConfig history) {
        String topicId =
                cluster.topics().find(history.output().topic()).map(Topic::id).orElse("");
        control.log().catchUp();
        return of(new SourceNotes(control.log()), history, topicId);
    }

    /** An amendment stores a history's names in one transaction with other entries, so all must be of one reading. */
    private static Following of(SourceNotes notes, HistoryConfig history, String topicId) {
        synchronized (notes.log()) {
            return new Following(notes, history, topicId, false);
        }
    }

    /** Returns the same history, for an amendment that must rename nothing. */
    public Following keepingNames() {
        synchronized (notes.log()) {
            return new Following(notes, history, topicId, true);
        }
    }

    /** Returns the same history as of a moment ago, which is cheap enough to ask for often. */
    public Following again() {
        notes.log().refresh();
        return notes.log().position() == position ? this : of(notes, history, topicId);
    }

    /** Joins what capture has seen renamed with renamed_cols. Capture follows a swap by itself, and renamed_cols must not undo that. */
    public static ColumnNames names(
            HistoryConfig history, Map<String, String> renamed, Map<String, String> renamedInSettings) {
        Map<String, String> configured = new LinkedHashMap<>(history.values().get(SettingTable.RENAMED_COLS));
        ColumnNames given = new ColumnNames(renamed, renamedInSettings, Map.copyOf(configured));
        configured
                .keySet()
                .removeIf(old -> given.isSwap(old) && (renamed.containsKey(old) || renamed.containsValue(old)));
        return new ColumnNames(renamed, renamedInSettings, configured);
    }

    /** The history with the names that its rows have. */
    public HistoryConfig asStored() {
        return with(applied.names());
    }

    /** The history with the names that the source's columns have today. */
    public HistoryConfig asWanted() {
        return with(wanted);
    }

    private HistoryConfig with(ColumnNames names) {
        return history.following(names, report == null ? List.of() : report.unsent(), applied.renames());
    }

    /** Whether stored rows may have a former name, and not only the settings. */
    public boolean mayRenameRows() {
        return !history.input().source().keepsAllNames()
                && !(wanted.captured().equals(applied.names().captured())
                        && wanted.configured().equals(applied.names().configured()));
    }

    public boolean hasTodaysNames() {
        return wanted.equals(applied.names());
    }

    /** Whether a stream or an amendment that began with the other may go on with it. */
    public boolean hasNamesOf(Following other) {
        return (other.keepsNames || wanted.equals(other.wanted))
                && applied.names().equals(other.applied.names())
                && applied.renames().equals(other.applied.renames());
    }

    /** Returns today's names for the columns of a stored row. Those that {@code columns} or {@code sql} names stay. */
    public List<String> renamed(List<String> columns) {
        if (!mayRenameRows()) {
            return columns;
        }
        SourceSettings source = history.input().source();
        List<String> following =
                columns.stream().filter(name -> !source.keepsName(name)).toList();
        List<String> today = wanted.today(following, applied.names());
        return columns.stream()
                .map(name -> source.keepsName(name) || source.keepsName(today.get(following.indexOf(name)))
                        ? name
                        : today.get(following.indexOf(name)))
                .toList();
    }

    /** Returns the record which says that the history's rows have today's names, after these renames of its table. */
    public ProducerRecord<byte[], byte[]> namesRecord(Topic output, List<Map<String, String>> renames) {
        return notes.namesRecord(history.id(), new SourceNotes.AppliedNames(output.id(), wanted, renames));
    }

    /** The source's table, if capture reads it. */
    public Optional<TableName> table() {
        return captured().map(TableReport::table);
    }

    /** A report may be left from a capture block that has been removed, and then only its names still hold. */
    public Optional<TableReport> captured() {
        return Optional.ofNullable(report)
                .filter(any -> history.input().source().captured());
    }

    /** Returns what the config must settle before another record may be applied. */
    public Optional<Problem> question() {
        return captured().flatMap(known -> ColumnQuestions.first(asWanted(), known));
    }

    /** Throws if omit_cols seems to misspell a column. It is for a history that has stored nothing yet. */
    public void verifyOmissions() {
        captured().ifPresent(known -> asWanted().input().verifyOmissions(known.columns()));
    }

    /** Returns why capture cannot go on with the table. What it has sent before is sound. */
    public Optional<TableReport.Trouble> trouble() {
        return captured().map(TableReport::trouble);
    }

    /** Returns the question or the trouble, as the problem that stops the history. */
    public Optional<Problem> stop() {
        return question()
                .or(() -> trouble().map(trouble -> {
                    String message = history.name() + ": " + trouble.message();
                    return trouble.inConfig() ? Problem.usage(message + history.place("topic")) : Problem.stop(message);
                }));
    }

    /** The source's time before which capture has sent every commit, and reported every migration. Empty if it does not read this history's source. */
    public Optional<Instant> delivered() {
        return Optional.ofNullable(delivered).map(SourceNotes.Delivered::through);
    }

    /** The same as a place in the source's log. */
    public Optional<SourcePoint> sourcePoint() {
        return delivered == null || delivered.reader() == null || report == null
                ? Optional.empty()
                : Optional.of(new SourcePoint(delivered.reader(), delivered.position(), report));
    }

    public boolean isDelivered(Instant sourceTime) {
        return delivered != null && !delivered.through().isBefore(sourceTime);
    }

    public boolean isSnapshotDue() {
        return captured().filter(TableReport::snapshotDue).isPresent();
    }

    /** The mends that the history has yet to have. One for the whole table stands in for those that capture no longer lists. */
    public List<Mend> mends() {
        List<Mend> due = new ArrayList<>(captured().map(TableReport::mends).orElse(List.of()));
        due.removeIf(mend -> mend.number() <= mended);
        if (!due.isEmpty() && due.get(0).number() > mended + 1) {
            Mend next = due.get(0);
            due.add(
                    0,
                    new Mend(
                            next.number() - 1,
                            next.since(),
                            "the table was migrated many times while the history was not running",
                            Mend.Removal.UNEXPLAINED,
                            null,
                            false,
                            due.stream().anyMatch(Mend::byHand)));
        }
        return due;
    }

    public ProducerRecord<byte[], byte[]> mendedRecord(Mend last) {
        return notes.mendedRecord(history.id(), topicId, requireNonNull(report), last.number());
    }

    /** Returns the records which say that a person has reconciled the whole history. */
    public List<ProducerRecord<byte[], byte[]>> settlingRecords() {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        mends().stream()
                .reduce((earlier, later) -> later)
                .filter(last -> !isSnapshotDue())
                .map(this::mendedRecord)
                .ifPresent(records::add);
        checked()
                .filter(result -> result.verdict() == CheckResult.Verdict.DIFFERS)
                .map(result -> checkedRecord(new CheckResult(
                        result.at(),
                        CheckResult.Verdict.MENDED,
                        result.keys(),
                        result.detail() + ", and annals reconcile has been run")))
                .ifPresent(records::add);
        return records;
    }

    /** The last result, if source_check is set and has run. */
    public Optional<CheckResult> checked() {
        return Optional.ofNullable(checked);
    }

    public ProducerRecord<byte[], byte[]> checkedRecord(CheckResult result) {
        return notes.checkedRecord(history.id(), topicId, result);
    }

    /** The last extract, whose changes are all in the change topic. */
    public Optional<Extract> extract() {
        return Optional.ofNullable(extract);
    }

    /** Why there is no later extract. The history is sound up to the last one. */
    public Optional<ExtractNotes.Refusal> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** Whether the change topic has a part of the next extract. */
    public boolean hasPartOfExtract() {
        return hasPartOfExtract;
    }

    /** Whether the rows may differ from the source's, even once every record has been applied. */
    public boolean isInDoubt() {
        return stop().isPresent()
                || isSnapshotDue()
                || !mends().isEmpty()
                || (checked != null && checked.verdict() == CheckResult.Verdict.DIFFERS);
    }
}
