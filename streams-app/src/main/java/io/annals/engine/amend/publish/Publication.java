package io.annals.engine.amend.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.base.Meter;
import io.annals.base.Problem;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Control;
import io.annals.deployment.Failure;
import io.annals.deployment.Incident;
import io.annals.deployment.Services;
import io.annals.deployment.journal.Journal;
import io.annals.deployment.journal.JournalWriter;
import io.annals.deployment.journal.Transactions;
import io.annals.engine.amend.read.Workspace;
import io.annals.history.model.Erasure;
import io.annals.history.model.Key;
import io.annals.kafka.Clients;
import io.annals.kafka.Topic;
import io.annals.schema.topic.HistoryHeaders;
import io.annals.schema.topic.Marker;
import io.annals.state.Binding;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Brings a paused history's topic and state to what an amendment has decided. Until {@link #commit}, nothing has
 * happened. A large amendment goes by way of a {@link Journal}, and any other in one transaction.
 */
public final class Publication {
    /** The name of an empty entry of the progress changelog, which is written only for its offset. */
    private static final String PROBE = "amending";

    private final Workspace workspace;
    private final Services services;
    private final Transactions transactions;
    private final Pause pause;
    private final @Nullable JournalWriter journal;
    private final DecidedRecords decided;
    private final Topic output;
    private final Header topicId;
    private final Map<Integer, Long> progressEnds;
    private final List<ProducerRecord<byte[], byte[]>> progress = new ArrayList<>();
    private final List<ProducerRecord<byte[], byte[]>> notes = new ArrayList<>();
    private final int earlierAmendments;
    private boolean begun;

    /** The control topic would show it only a moment after the commit. */
    private Control.@Nullable Unfinished whole;

    /** @param progressEnds where the progress changelog ended before the workspace last caught up */
    public Publication(
            Workspace workspace, Pause pause, DecidedRecords decided, Topic output, Map<Integer, Long> progressEnds) {
        this.workspace = workspace;
        this.pause = pause;
        this.decided = decided;
        this.output = output;
        this.progressEnds = progressEnds;
        services = workspace.services();
        transactions = pause.transactions();
        topicId = HistoryHeaders.header(HistoryHeaders.TOPIC_ID, output.id());
        // A cluster that caps delete.retention.ms removes the topic's markers in the end.
        earlierAmendments = Math.max(
                workspace.versionScan().reader().amendments(),
                services.control().lastAmendment(workspace.history().id(), output));
        journal = pause.journal().begin(decided.count(), decided.bytes()).orElse(null);
    }

    public Topic output() {
        return output;
    }

    /** The number of the last amendment that the topic has once this is committed. */
    public int amendment() {
        return earlierAmendments + (begun ? 1 : 0);
    }

    public void send(ProducerRecord<byte[], byte[]> record) {
        if (journal == null) {
            transactions.send(record);
        } else {
            journal.add(record);
        }
    }

    /** Has a record of the control topic go with the rest. */
    public void note(ProducerRecord<byte[], byte[]> record) {
        notes.add(record);
    }

    public void record(Incident incident) {
        note(services.control().incidentRecord(workspace.history().id(), output, incident));
    }

    public void record(Key key, Erasure erasure) {
        note(services.control().erasureRecord(workspace.history().id(), key, erasure));
    }

    /** Stores an entry of a partition's progress. */
    public void store(int partition, String entry, byte[] value) {
        progress.add(progressRecord(partition, entry, value));
    }

    private ProducerRecord<byte[], byte[]> progressRecord(int partition, String entry, byte @Nullable [] value) {
        return new ProducerRecord<>(workspace.names().progressChangelog(), partition, entry.getBytes(UTF_8), value);
    }

    /** Sends the keys' versions and states, after the layouts that those name. */
    public void sendKeys() {
        workspace.states().spreadLayouts(output.partitions()).forEach(this::send);
        Meter meter =
                services.meter((journal == null ? "publishing" : "writing the journal") + ", records", decided.count());
        decided.forEach(record -> {
            meter.add(1);
            if (record.topic().equals(output.name())) {
                begin();
                Headers headers = HistoryHeaders.of(topicId, record.headers().lastHeader(HistoryHeaders.ACTION), true);
                send(new ProducerRecord<>(output.name(), record.partition(), record.key(), record.value(), headers));
            } else {
                send(record);
            }
        });
    }

    private void begin() {
        if (!begun) {
            begun = true;
            mark(true);
        }
    }

    private void mark(boolean begins) {
        Marker marker = new Marker(amendment(), begins, output.partitions());
        byte[] key = services.encoders(workspace.history().output()).get().key(marker.versionId());
        for (int partition = 0; partition < output.partitions(); partition++) {
            send(new ProducerRecord<>(output.name(), partition, key, null, HistoryHeaders.of(output.id(), marker)));
        }
    }

    /** Sends the end markers, the progress and the records of the control topic. Only the commit is left then. */
    public void finish(Binding binding, boolean imposesSettings, Report report) {
        // Even with no row changed: a key that has moved must have its next records applied after its last ones.
        if (workspace.versionScan().reader().hasRecords()) {
            begin();
        }
        if (journal != null) {
            journal.beginLastPart();
        }
        if (begun) {
            mark(false);
        }
        workspace.states().removeFormerLayouts().forEach(this::send);
        byte[] bound = binding.writingTo(output.id()).encode();
        output.all().forEach(partition -> store(partition.partition(), Binding.ENTRY, bound));
        noteAmendment(imposesSettings, report);
        // The control topic's records go last, since leases that are renewed after them cannot be read until the
        // commit.
        if (journal == null) {
            verifyAlone(progress);
            notes.forEach(this::send);
        } else {
            progress.forEach(this::send);
            notes.forEach(this::send);
            whole = journal.close(output);
            verifyAlone(output.all().stream()
                    .map(partition -> progressRecord(partition.partition(), PROBE, null))
                    .toList());
            pause.journal().note(whole);
        }
    }

    private void noteAmendment(boolean imposesSettings, Report report) {
        HistoryConfig history = workspace.history();
        Control control = services.control();
        if (!workspace.following().hasTodaysNames()) {
            notes.add(
                    0,
                    workspace.following().namesRecord(output, workspace.output().renames()));
        }
        if (imposesSettings || control.settings(history.id(), output).isEmpty()) {
            notes.addAll(0, control.settingsRecords(history, output));
        }
        record(Incident.now("amendment-" + UUID.randomUUID(), Incident.Kind.AMENDMENT, report.sentence()));
        note(control.amendmentRecord(history.id(), output, amendment(), report.totals()));
    }

    /** Each commit of a running history stores progress, so the offsets that these records of that changelog get show any such commit. */
    private void verifyAlone(List<ProducerRecord<byte[], byte[]>> records) {
        List<CompletableFuture<RecordMetadata>> sent = records.stream()
                .map(record -> Clients.send(transactions.open(), record))
                .toList();
        transactions.open().flush();
        Map<Integer, Long> expected = new HashMap<>(progressEnds);
        for (CompletableFuture<RecordMetadata> each : sent) {
            RecordMetadata place = each.join();
            if (expected.merge(place.partition(), 1L, Long::sum) != place.offset() + 1) {
                throw new ProducerFencedException("a copy of annals run has written while the history was paused");
            }
        }
    }

    public void commit() {
        transactions.commit();
    }

    /** Called after the commit. If this fails, whoever next wants the history goes on with it. */
    public void finishJournal() {
        if (whole != null) {
            pause.finish(whole);
        }
    }

    /** Returns the failure, in other words if the brokers would abort every try for its length. */
    public RuntimeException explain(RuntimeException failure) {
        if (journal != null || Failure.of(failure) != Failure.FENCED || !transactions.isOverdue()) {
            return failure;
        }
        return Problem.stop(
                workspace.history().name() + ": nothing was changed, because publishing takes longer than the "
                        + transactions.limit().toMillis()
                        + " ms that the brokers allow it. Raise their transaction.max.timeout.ms to several times that, and start again");
    }
}
