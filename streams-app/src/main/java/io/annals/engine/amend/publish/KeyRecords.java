package io.annals.engine.amend.publish;

import static java.util.Objects.requireNonNullElse;

import io.annals.deployment.journal.PackedRecords;
import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.Timeline;
import io.annals.schema.Origin;
import io.annals.schema.Version;
import io.annals.schema.table.Action;
import io.annals.schema.table.TableFormat;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistoryHeaders;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Turns some keys' differences into records of the history topic and the changelog. For one thread. */
public final class KeyRecords {
    private final Workspace workspace;
    private final String output;
    private final int partitions;
    private final TableFormat format;
    private final HistoryEncoder encoder;
    private final PackedRecords packed = new PackedRecords();

    /** The key at hand, until it has a record. */
    private @Nullable Key owner;

    public KeyRecords(Workspace workspace, TableFormat format, HistoryEncoder encoder) {
        this.workspace = workspace;
        this.format = format;
        this.encoder = encoder;
        output = workspace.history().output().topic();
        partitions = workspace.input().partitions();
    }

    public void add(KeyDifference difference) {
        owner = difference.data().key();
        KeyData data = difference.data();
        Integer partition = difference.decision().partition();
        int usual = usualHome(data.key(), partition, partitions);
        Action removal = difference.decision().removal();
        difference.removed().forEach(id -> send(workspace.versionScan().homes(data, id), id, null, removal));
        difference.changed().forEach(version -> send(data, version, usual, difference.action(version)));
        difference.renamed().forEach(version -> send(data, version, usual, Action.RENAME));
        difference.added().forEach(version -> send(data, version, usual, Action.OPEN));
        KeyState state = difference.stateToStore(format);
        Version open = state == null ? null : state.timeline().open();
        KeyState placed = state;
        if (state != null && state.retained() != null) {
            BitSet homes = new BitSet();
            state.retained().homes().forEach(homes::set);
            data.rows().forEach(row -> homes.or(workspace.versionScan().homes(data, row.versionId())));
            Stream.concat(difference.changed().stream(), difference.added().stream())
                    .forEach(version -> homes.or(homes(data, version, usual)));
            placed =
                    state.with(state.retained().withHomes(homes.stream().boxed().toList()));
        } else if (state != null && open != null && open.origin().isImported()) {
            Timeline timeline = state.timeline();
            Origin home = new Origin.Imported(
                    open.validFrom(), homes(data, open, usual).nextSetBit(0));
            placed = state.with(new Timeline(
                    open.withOrigin(home), timeline.boundary(), timeline.openedAtBoundary(), timeline.overwritten()));
        }
        workspace.states().replace(data, placed, partition, partitions).forEach(this::send);
        workspace
                .states()
                .replace(data, difference.decision().after().retained(), partition, partitions)
                .forEach(this::send);
    }

    /** The partition of the history topic for a version that no record of the change topic has opened. */
    public static int usualHome(Key key, @Nullable Integer partition, int partitions) {
        return requireNonNullElse(partition, Math.floorMod(key.text().hashCode(), partitions));
    }

    private BitSet homes(KeyData data, Version version, int usual) {
        BitSet homes = workspace.versionScan().homes(data, version.id());
        Integer own = version.origin().isImported() ? null : version.origin().home();
        if (own != null || homes.isEmpty()) {
            homes.set(requireNonNullElse(own, usual));
        }
        return homes;
    }

    private void send(KeyData data, Version version, int usual, Action action) {
        send(homes(data, version, usual), version.id(), encoder.value(format.row(version)), action);
    }

    /** The topic may not exist yet, so its id is not among the headers. {@link Publication} adds the rest. */
    private void send(BitSet homes, String id, byte @Nullable [] value, Action action) {
        byte[] key = encoder.key(id);
        List<Header> headers = List.of(HistoryHeaders.header(action));
        homes.stream().forEach(home -> send(new ProducerRecord<>(output, home, key, value, headers)));
    }

    private void send(ProducerRecord<byte[], byte[]> record) {
        if (owner != null) {
            packed.label(owner.text());
            owner = null;
        }
        packed.add(record);
    }

    PackedRecords packed() {
        return packed;
    }
}
