package io.annals.engine.amend.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.config.HistoryConfig;
import io.annals.deployment.DeadLetter;
import io.annals.history.model.Counts;
import io.annals.history.model.Note;
import io.annals.history.model.Outcome;
import io.annals.history.model.Result;
import io.annals.input.debezium.ChangeRecord;
import io.annals.schema.Origin;
import io.annals.state.Scratch;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Accounts for the records that an amendment reads before the history has: each is counted, and a bad one becomes a dead letter. */
public final class Outcomes {
    private record Entry(int partition, long offset, Outcome outcome, String reason) {}

    private record OutcomeIn(int partition, Outcome outcome) {}

    private record NoteIn(int partition, Note note) {}

    private final Workspace workspace;
    private final Scratch scratch;
    private Map<Integer, Counts> counted = Map.of();

    public Outcomes(Workspace workspace) {
        this.workspace = workspace;
        scratch = workspace.scratch();
    }

    /** For a record that concerns no one key, or is a dead letter. */
    public void put(int partition, long offset, Outcome outcome, String reason) {
        scratch.put(
                Scratch.Space.RECORDS, Scratch.numbers(partition, offset), (outcome + " " + reason).getBytes(UTF_8));
    }

    /** For an event that a pass has applied to its key. */
    public void add(Origin.Logged origin, Result result, Sums sums) {
        int partition = origin.partition();
        if (result.reason() != null) {
            put(partition, origin.offset(), Outcome.DEAD_LETTER, result.reason());
        } else if (!workspace.isApplied(origin)) {
            sums.add(new OutcomeIn(partition, result.outcome()), 1);
            result.notes().forEach(note -> sums.add(new NoteIn(partition, note), 1));
        }
    }

    private void forEach(Consumer<Entry> each) {
        scratch.forEach(Scratch.Space.RECORDS, (place, value) -> {
            String[] parts = new String(value, UTF_8).split(" ", 2);
            each.accept(new Entry(Math.toIntExact(place[0]), place[1], Outcome.valueOf(parts[0]), parts[1]));
        });
    }

    /** Ends a pass, and calls back for each bad record. Returns how many records were new to the history. */
    public long endPass(Sums sums, Runnable badRecord) {
        Map<Integer, Counts> pass = new HashMap<>();
        sums.all(OutcomeIn.class)
                .forEach((each, count) -> pass.computeIfAbsent(each.partition, unused -> new Counts())
                        .add(each.outcome, count));
        sums.all(NoteIn.class)
                .forEach((each, count) -> pass.computeIfAbsent(each.partition, unused -> new Counts())
                        .add(each.note, count));
        forEach(entry -> {
            boolean bad = entry.outcome == Outcome.DEAD_LETTER;
            if (bad) {
                badRecord.run();
            }
            if (!workspace.isApplied(entry.partition, entry.offset)) {
                if (bad && workspace.history().input().stopsOnBadEvent()) {
                    throw DeadLetter.refusal(workspace.history(), entry.partition, entry.offset, entry.reason);
                }
                pass.computeIfAbsent(entry.partition, unused -> new Counts()).add(entry.outcome, 1);
            }
        });
        counted = pass;
        return counted.values().stream().mapToLong(Counts::records).sum();
    }

    /** The history's own counts plus those of the last pass. */
    public Counts counts(int partition) {
        Counts all = new Counts();
        Optional.ofNullable(workspace.stored().progress().get(partition))
                .ifPresent(progress -> all.add(progress.counts()));
        all.add(counted.getOrDefault(partition, new Counts()));
        return all;
    }

    /** Makes a dead letter of each bad record that the history has not read. */
    public void sendDeadLetters(Consumer<ProducerRecord<byte[], byte[]>> send) {
        HistoryConfig history = workspace.history();
        int maxBytes = workspace.services().config().maxRecordBytes();
        Map<Integer, Long> from = new HashMap<>();
        Map<Integer, Long> until = new HashMap<>();
        forEach(entry -> {
            if (entry.outcome == Outcome.DEAD_LETTER && !workspace.isApplied(entry.partition, entry.offset)) {
                from.putIfAbsent(entry.partition, entry.offset);
                until.put(entry.partition, entry.offset + 1);
            }
        });
        String prefix = Outcome.DEAD_LETTER + " ";
        workspace.services().read(workspace.input(), from, until, record -> {
            byte[] stored = scratch.get(Scratch.Space.RECORDS, Scratch.numbers(record.partition(), record.offset()));
            String text = stored == null ? "" : new String(stored, UTF_8);
            if (text.startsWith(prefix)) {
                ChangeRecord bad = ChangeRecord.of(record);
                DeadLetter letter = DeadLetter.of(history, maxBytes, bad, text.substring(prefix.length()));
                send.accept(new ProducerRecord<>(
                        history.output().deadLetterTopic(),
                        record.partition(),
                        letter.key(history, bad),
                        letter.whole() ? bad.value() : null,
                        letter.headers(bad)));
            }
        });
    }
}
