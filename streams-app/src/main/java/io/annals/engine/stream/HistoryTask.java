package io.annals.engine.stream;

import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import io.annals.deployment.DeadLetter;
import io.annals.deployment.HistoryNames;
import io.annals.history.model.Outcome;
import io.annals.history.model.Result;
import io.annals.input.Pipeline;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.schema.Version;
import io.annals.schema.registry.RegistryFailure;
import io.annals.state.DecoderMemory;
import io.annals.state.Progress;
import io.annals.state.Sweep;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Applies one partition's records. It lives no longer than its stores are valid: an aborted transaction makes a new one.
 *
 * <p>A task that must stop does not throw, which would also abort the good records before. It stores where it halted
 * and drops what follows; the next start goes back there.
 */
final class HistoryTask {
    /** How long one transaction sweeps keys after a truncate. It is far below the transaction timeout. */
    private static final Duration SWEEP_STEP = Duration.ofMillis(200);

    private static final Duration TIMER_INTERVAL = Duration.ofMillis(10);
    /** Room in a record for its key, its headers, and the end that closing it adds. */
    private static final int MARGIN = 16 << 10;

    private final HistoryTopology shared;
    private final ProcessorContext<Outgoing, byte[]> context;
    private final int number;
    private final KeyValueStore<String, byte[]> entries;
    private final KeyStore keys;
    private final TaskPartition partition;
    private final Formats formats;
    private final Pipeline pipeline;
    private final Outbox outbox;
    private final @Nullable Pace pace;
    private Progress progress;
    private boolean progressStored;
    private byte[] memory;
    private boolean halted;
    private @Nullable Cancellable timer;

    HistoryTask(HistoryTopology shared, ProcessorContext<Outgoing, byte[]> context) {
        shared.verifyUnamended();
        this.shared = shared;
        this.context = context;
        number = context.taskId().partition();
        entries = context.getStateStore(HistoryNames.PROGRESS_STORE);
        keys = new KeyStore(
                context.getStateStore(HistoryNames.KEYS_STORE),
                shared.services().budget().recentStateBytes()
                        / shared.start().input().partitions(),
                shared.columns()::remember);

        byte[] stored = entries.get(Progress.ENTRY);
        progressStored = stored != null;
        progress = stored != null
                ? Progress.decode(stored)
                : Progress.startingAt(requireNonNull(shared.start().offsets().get(number)));
        partition = new TaskPartition(number, keys, entries, shared, progress.times());
        memory = Optional.ofNullable(entries.get(DecoderMemory.ENTRY))
                .map(DecoderMemory::decode)
                .orElse(new byte[0]);
        formats = shared.newFormats();
        pipeline = new Pipeline(
                shared.history().input(),
                shared.history().rules(),
                formats,
                shared.columns(),
                memory,
                shared.services().messages());
        outbox = new Outbox(context, shared);
        pace = Pace.isWanted(shared.services().config()) ? new Pace(context, shared.lastBehind()) : null;
        scheduleTimer();
    }

    void process(Record<byte[], byte[]> record) {
        long offset = context.recordMetadata().orElseThrow().offset();
        Progress before = progress;
        if (pace != null) {
            pace.processed(record.timestamp());
        }
        if (halted || offset < before.nextOffset()) {
            return;
        }
        // Another copy halted here, and the group has since moved past the record that it stopped at.
        if (before.halted()
                && offset > before.nextOffset()
                && shared.start().guard().hasRecords(number, before.nextOffset(), offset)) {
            halt(before.nextOffset(), new Restart(Restart.Cause.HANDED_OVER));
            return;
        }
        try {
            apply(record, offset);
            store(new Progress(offset + 1, false, partition.times(), before.counts()));
        } catch (Problem | Restart cause) {
            halt(offset, cause);
        } catch (RegistryFailure failure) {
            halt(offset, refusal(failure, offset));
        }
    }

    private Problem refusal(RegistryFailure failure, long offset) {
        return Problem.stop(shared.history().name() + ": stopped at offset " + offset + " of "
                + shared.history().input().topic() + " partition " + number + ": " + failure.message()
                + (failure.is(RegistryFailure.Cause.UNKNOWN_SCHEMA)
                        ? ". Mend schema_registry or converter; or, if the record is at fault, pass it by with on_unknown_schema: dead_letter"
                        : ""));
    }

    void close() {
        formats.close();
    }

    private void apply(Record<byte[], byte[]> record, long offset) {

        ChangeRecord read = new ChangeRecord(
                record.key(),
                true,
                record.value(),
                record.headers(),
                ChangeRecord.timestamp(record.timestamp()),
                number,
                offset);
        partition.at(offset, record.key());
        Result result = shared.retrying(() -> pipeline.accept(read, partition));
        stopIfBad(result, offset);
        if (!store(result, offset)) {
            result = Result.deadLetter(
                    "its version would be too large for the history's topics. Raise max_record_size",
                    partition.truncates());
            stopIfBad(result, offset);
        }
        if (result.reason() != null) {
            outbox.deadLetter(read, result.reason());
            shared.deadLetterSent(number, offset, result.reason());
        }
        if (!result.truncates().equals(partition.truncates())) {
            partition.store(new Sweep(result.truncates(), ""));
            scheduleTimer();
        }
        if (!Arrays.equals(memory, pipeline.memory())) {
            memory = pipeline.memory();
            entries.put(DecoderMemory.ENTRY, DecoderMemory.encode(memory));
        }
        progress.counts().add(result);
    }

    private void stopIfBad(Result result, long offset) {
        if (result.reason() != null && shared.history().input().stopsOnBadEvent()) {
            throw DeadLetter.refusal(shared.history(), number, offset, result.reason());
        }
    }

    /** Stores the states and sends the versions: all of them, or none if one is too large. */
    private boolean store(Result result, @Nullable Long offset) {
        int limit = shared.services().config().maxStoredBytes() - MARGIN;
        List<Record<Outgoing, byte[]>> change = shared.retrying(() -> outbox.prepare(result.writes()));
        List<KeyValue<Bytes, byte[]>> stored = keys.encode(result);
        for (int i = 0; i < change.size(); i++) {
            Version version = result.writes().get(i).version();
            byte[] value = change.get(i).value();
            // Only a new row can be too large, and a late one is closed from the start. Ending one must always work.
            boolean isNew = version.isOpen()
                    || (offset != null
                            && offset.equals(version.origin().offset())
                            && Objects.equals(version.origin().partition(), number));
            if (isNew && !version.isTombstone() && value != null && value.length > limit) {
                return false;
            }
        }
        for (KeyValue<Bytes, byte[]> entry : stored) {
            if (result.outcome() != Outcome.DELETED && entry.value != null && entry.value.length > limit) {
                return false;
            }
        }
        keys.put(stored);
        outbox.send(change, result);
        return true;
    }

    /**
     * Keeps a timer running while there is work besides records: storing the first progress, or sweeping. It must not
     * run otherwise, since Streams commits after every timer call.
     */
    private void scheduleTimer() {
        boolean due = !halted && (!progressStored || !partition.sweep().isDone());
        if (due && timer == null) {
            timer = context.schedule(TIMER_INTERVAL, PunctuationType.WALL_CLOCK_TIME, now -> {
                onTimer();
                scheduleTimer();
            });
        } else if (!due && timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void onTimer() {
        if (!progressStored) {
            // Even a partition with no records must remember where it began.
            store(progress);
            context.commit();
        }
        Sweep sweep = partition.sweep();
        if (!sweep.isDone() && !halted) {
            long deadline = System.nanoTime() + SWEEP_STEP.toNanos();
            Optional<String> next = keys.scan(sweep.nextKey(), (key, state) -> {
                store(pipeline.sweep(key, state, partition, sweep.truncates()), null);
                return System.nanoTime() - deadline < 0;
            });
            partition.store(new Sweep(
                    next.isPresent() ? sweep.truncates() : sweep.truncates().swept(), next.orElse("")));
            context.commit();
        }
    }

    private void store(Progress next) {
        progress = next;
        progressStored = true;
        partition.storeBinding();
        entries.put(Progress.ENTRY, next.encode());
    }

    private void halt(long offset, RuntimeException cause) {
        halted = true;
        store(new Progress(offset, true, progress.times(), progress.counts()));
        context.commit();
        shared.fail(cause);
    }
}
