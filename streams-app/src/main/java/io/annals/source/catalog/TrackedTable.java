package io.annals.source.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.annals.deployment.source.Mend;
import io.annals.deployment.source.TableReport;
import io.annals.schema.table.TableName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** What capture remembers of one table. The ledger stores the fields of this class by name. For one thread at a time. */
public final class TrackedTable {
    private static final int MENDS_KEPT = 50;

    /**
     * A snapshot that is still to be taken.
     *
     * @param first whether it is the table's first, which comes before its changes. Any other waits for those made so far.
     * @param rows the condition that its rows meet; null for all
     */
    public record Snapshot(boolean first, @Nullable String rows) {}

    /**
     * How far the snapshot that is due has come, if it reads in the order of the key's first column.
     *
     * @param key that column's value in the last row that Kafka has
     */
    public record ReadUpTo(String key, long rows) {}

    private final String topic;
    private final SourceTable firstName;
    private final Fields fields = new Fields();
    private final List<TableVersion> versions = new ArrayList<>();
    private final List<Mend> mends = new ArrayList<>();
    private final Map<String, Mend.Rows> partitionRows = new TreeMap<>();
    private SeenTable seen;
    private String namedTopic;
    private Set<String> readers = Set.of();
    private Set<String> sent = Set.of();

    /** The fields whose columns have gone, and were not being sent by then. */
    private final Set<String> withheld = new TreeSet<>();

    private @Nullable Snapshot snapshot;
    private @Nullable ReadUpTo readUpTo;
    private TableReport.@Nullable Trouble trouble;
    private String generation = "";
    private boolean away;
    private boolean dropped;
    private long keysInDoubtUntil;
    private int incidents;

    /** @param namedTopic the topic that a config names for the table, which is its change topic unless another table has that */
    @JsonCreator
    public TrackedTable(
            @JsonProperty("topic") String topic,
            @JsonProperty("named_topic") String namedTopic,
            @JsonProperty("first_name") SourceTable firstName,
            @JsonProperty("seen") SeenTable seen) {
        this.topic = topic;
        this.namedTopic = namedTopic;
        this.firstName = firstName;
        this.seen = seen;
    }

    public String topic() {
        return topic;
    }

    public String namedTopic() {
        return namedTopic;
    }

    /** The name that its records go on giving, since a truncate ends only the rows of its own table. */
    public SourceTable firstName() {
        return firstName;
    }

    public Fields fields() {
        return fields;
    }

    public SeenTable seen() {
        return seen;
    }

    public SourceTable table() {
        return seen.table();
    }

    /** The names of the histories that have been reading it. */
    public Set<String> readers() {
        return readers;
    }

    public void readBy(String named, Set<String> histories) {
        namedTopic = named;
        readers = new TreeSet<>(histories);
    }

    /** Whether it has left the config, so that its changes are passed over. */
    public boolean isAway() {
        return away;
    }

    public void setAway(boolean isAway) {
        readUpTo = isAway ? null : readUpTo;
        away = isAway;
    }

    /** Whether the binary log has shown it dropped, and nothing in its place since. */
    public boolean isDropped() {
        return dropped;
    }

    public void setDropped(boolean isDropped) {
        dropped = isDropped;
    }

    public boolean isOf(String ledgerGeneration) {
        return generation.equals(ledgerGeneration);
    }

    public TableReport.@Nullable Trouble trouble() {
        return trouble;
    }

    public void setTrouble(@Nullable String message, Instant now) {
        if (message == null || trouble == null || !trouble.message().equals(message)) {
            trouble = message == null ? null : new TableReport.Trouble(message, false, now);
        }
    }

    public TableVersion latest() {
        return versions.get(versions.size() - 1);
    }

    public List<TableVersion> versions() {
        return versions;
    }

    /** Returns the versions that a change at this position may have: the last that was seen before it, and all later ones. */
    public List<TableVersion> versionsAt(long position) {
        return versions.subList(
                IntStream.range(0, versions.size())
                        .filter(i -> versions.get(i).from() <= position)
                        .max()
                        .orElse(0),
                versions.size());
    }

    /** Takes the table as it is now, and forgets the versions that no change from the oldest position on can have. */
    void see(SeenTable now, long position, long oldest) {
        List<TableVersion.Column> columns = fields.assign(versions.isEmpty() ? null : latest(), now);
        if (!versions.isEmpty()) {
            latest().columns().stream()
                    .map(TableVersion.Column::field)
                    .filter(field -> !isSent(field))
                    .forEach(withheld::add);
        }
        columns.forEach(column -> withheld.remove(column.field()));
        List<String> key = now.key().stream()
                .map(name -> columns.get(now.names().indexOf(name)).field())
                .toList();
        TableVersion version = new TableVersion(position, now.table(), now.identity(), columns, now.lastNumber(), key);
        if (versions.isEmpty() || !version.isLike(latest())) {
            versions.subList(0, versions.size() - versionsAt(oldest).size()).clear();
            versions.add(version);
        }
        readUpTo = now.equals(seen) ? readUpTo : null;
        seen = now;
    }

    /** Ties the table to a generation of the ledger. If it was of another, forgets all positions in the log, and returns true. */
    public boolean enter(String next) {
        boolean restarted = !versions.isEmpty() && !generation.equals(next);
        generation = next;
        if (restarted) {
            forgetPositions();
        }
        return restarted;
    }

    /** For a log whose positions cannot be compared with those so far. Every change in it is taken to have the latest version. */
    public void forgetPositions() {
        readUpTo = null;
        keysInDoubtUntil = 0;
        if (!versions.isEmpty()) {
            TableVersion last = latest();
            versions.clear();
            versions.add(
                    new TableVersion(0, last.table(), last.identity(), last.columns(), last.lastNumber(), last.key()));
        }
    }

    /** Ties the table to a generation that reads on in the same log, and has missed nothing of the table. */
    public void continueIn(String next) {
        readUpTo = null;
        generation = next;
    }

    /** Notes the fields that are sent from now on, and returns those that were not before. */
    List<String> send(Set<String> live) {
        readUpTo = sent.equals(live) ? readUpTo : null;
        List<String> added =
                live.stream().filter(field -> !sent.contains(field)).sorted().toList();
        sent = new TreeSet<>(live);
        return added;
    }

    boolean isSent(String field) {
        return sent.contains(field);
    }

    /** Whether its column has gone unsent. Changes that have it may still come, and the settings may no longer name it. */
    boolean isWithheld(String field) {
        return withheld.contains(field);
    }

    public @Nullable Snapshot snapshot() {
        return snapshot;
    }

    /** Asks for a snapshot, which also covers one that is due already. */
    public void requestSnapshot(Snapshot next) {
        readUpTo = null;
        snapshot = snapshot == null
                ? next
                : new Snapshot(
                        snapshot.first,
                        snapshot.rows == null || next.rows == null ? null : snapshot.rows + " OR " + next.rows);
    }

    /** Notes that a snapshot is in Kafka. One that has been asked for since it began stays due. */
    @SuppressWarnings("ReferenceEquality") // Each request makes a new one, which may be equal.
    public void snapshotTaken(Snapshot taken) {
        readUpTo = null;
        if (taken == snapshot) {
            snapshot = null;
        } else {
            putSnapshotOff();
        }
    }

    /** Null if the snapshot must start at the beginning, as it must after any change of the table or of what is sent of it. */
    public @Nullable ReadUpTo readUpTo() {
        return readUpTo;
    }

    /** Does nothing if the snapshot is no longer the one that is due, or the table has changed since it began. */
    @SuppressWarnings("ReferenceEquality") // Each request makes a new one, which may be equal.
    public void noteReadUpTo(Snapshot taken, SeenTable then, ReadUpTo reached) {
        readUpTo = taken == snapshot && then.equals(seen) ? reached : readUpTo;
    }

    /** Has the snapshot that is due wait for the stream. */
    public void putSnapshotOff() {
        readUpTo = null;
        snapshot = snapshot == null ? null : new Snapshot(false, snapshot.rows);
    }

    /** Adds a mend, made from its number. */
    void requestMend(IntFunction<Mend> mend) {
        mends.add(mend.apply(mends.isEmpty() ? 1 : mends.get(mends.size() - 1).number() + 1));
        mends.subList(0, Math.max(0, mends.size() - MENDS_KEPT)).clear();
    }

    /** The rows of each partition by its id, where they can be told. They cannot be looked up once it has gone. */
    Map<String, Mend.Rows> partitionRows() {
        return partitionRows;
    }

    /** Whether the table may have had another replica identity for a while, up to a later position than this. */
    public boolean mayHaveHadOtherIdentity(long position) {
        return position < keysInDoubtUntil;
    }

    void doubtKeysUntil(long position) {
        keysInDoubtUntil = position;
    }

    /** Returns an id for the next incident, which is the same if capture is killed before its ledger is stored. */
    public String nextIncidentId() {
        return topic + "-" + StringUtils.left(generation, 8) + "-" + ++incidents;
    }

    /** Where transforms come first, records are sent as they are. Their fields then change names, and the config must say how. */
    public TableReport report(boolean transformed, String ledgerEntry) {
        return new TableReport(
                topic,
                new TableName(table().schema(), table().name()),
                transformed ? Map.of() : fields.renamed(),
                transformed ? Map.of() : fields.renamedInSettings(),
                seen.names(),
                seen.unlogged(),
                transformed
                        ? fields.renamed().values().stream()
                                .filter(name -> latest().field(name)
                                        .filter(this::isSent)
                                        .isPresent())
                                .toList()
                        : fields.unsure(),
                successors(),
                trouble,
                snapshot != null,
                List.copyOf(mends),
                ledgerEntry);
    }

    private Map<String, List<String>> successors() {
        Map<String, List<String>> present = fields.successors();
        present.keySet().retainAll(seen.names());
        return present;
    }
}
