package io.annals.deployment.source;

import io.annals.base.HistoryId;
import io.annals.deployment.Control;
import io.annals.deployment.ControlLog;
import io.annals.input.extract.Extract;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** What the control topic has on one history's extracts, as of the last look at it. */
public record ExtractNotes(ControlLog log, HistoryId history) {
    public static final String UNFINISHED =
            "an extract was cut off half-way. annals run finishes it, and so does the next annals load";

    private static final String LAST = "/extract";
    private static final String LOADED = "/extract/";
    private static final String REFUSAL = "/extract-refusal";

    /**
     * The last extract, which is stored together with its changes.
     *
     * @param historyTopic the id of the history's topic then, which a recovery replaces. Empty once a part of a later extract has followed
     * @param amendment the number of the history's last amendment then
     */
    public record Last(Extract extract, String historyTopic, int amendment) {}

    /** An extract that was refused or failed. The next one that is applied removes it. The reason quotes no value. */
    public record Refusal(Instant at, String reason) {}

    private record Loaded(String fingerprint) {}

    public Optional<Last> last() {
        return log.find(history.kafkaName() + LAST, Last.class);
    }

    public Optional<Refusal> refusal() {
        return log.find(history.kafkaName() + REFUSAL, Refusal.class);
    }

    /** Whether only a part of an extract is in the change topic, and the rest in its journal. */
    public boolean isUnfinished() {
        return Control.unfinished(log, history, Control.Work.EXTRACT).isPresent();
    }

    /** When the last extract was taken or tried. */
    public Optional<Instant> lastTry() {
        return Stream.concat(last().map(last -> last.extract.at()).stream(), refusal().map(Refusal::at).stream())
                .max(Comparator.naturalOrder());
    }

    /** The fingerprint of the files that were loaded for this time. */
    public Optional<String> loadedAt(Instant time) {
        return log.find(history.kafkaName() + LOADED + time, Loaded.class).map(Loaded::fingerprint);
    }

    /** Returns the entries for an extract that is applied. The fingerprint is that of its files, or null if they need not be known again. */
    public List<ProducerRecord<byte[], byte[]>> records(Last last, @Nullable String fingerprint) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>(List.of(record(LAST, last)));
        if (fingerprint != null) {
            records.add(record(LOADED + last.extract.at(), new Loaded(fingerprint)));
        }
        refusal().ifPresent(any -> records.add(log.removal(history.kafkaName() + REFUSAL)));
        return records;
    }

    /** Returns the entry which says that the history has more than its last extract had. */
    public Optional<ProducerRecord<byte[], byte[]>> overtakenRecord() {
        return last().map(last -> record(LAST, new Last(last.extract, "", last.amendment)));
    }

    public ProducerRecord<byte[], byte[]> record(Refusal refusal) {
        return record(REFUSAL, refusal);
    }

    private ProducerRecord<byte[], byte[]> record(String key, Record value) {
        return log.record(ControlLog.LATEST_FORMAT, history.kafkaName() + key, value);
    }
}
