package io.annals.engine.stream;

import io.annals.base.Problem;
import io.annals.deployment.InputGuard;
import io.annals.history.model.Erasures;
import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.RetainedChanges;
import io.annals.history.model.SourceTimes;
import io.annals.history.model.Truncates;
import io.annals.input.Pipeline;
import io.annals.kafka.Topic;
import io.annals.schema.Row;
import io.annals.state.Binding;
import io.annals.state.Sweep;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * A task's stored state, as the pipeline sees it. Before it reports a key as new, it checks that the key cannot have
 * moved here from another partition.
 */
final class TaskPartition implements Pipeline.Partition {
    private final int partition;
    private final KeyStore keys;
    private final KeyValueStore<String, byte[]> entries;
    private final InputGuard guard;
    private final Erasures erasures;
    private final Runnable verifyNames;
    private SourceTimes times;
    private @Nullable Binding binding;
    private Sweep sweep;
    private long offset;
    private byte @Nullable [] kafkaKey;

    TaskPartition(
            int partition,
            KeyStore keys,
            KeyValueStore<String, byte[]> entries,
            HistoryTopology shared,
            SourceTimes times) {
        this.partition = partition;
        this.keys = keys;
        this.entries = entries;
        this.times = times;
        guard = shared.start().guard();
        erasures = shared.start().erasures();
        verifyNames = shared::verifyUnamended;
        binding = Optional.ofNullable(entries.get(Binding.ENTRY))
                .map(Binding::decode)
                .orElse(null);
        sweep = Optional.ofNullable(entries.get(Sweep.ENTRY)).map(Sweep::decode).orElse(Sweep.NONE);
    }

    /** Says which record is being applied. */
    void at(long recordOffset, byte @Nullable [] recordKey) {
        offset = recordOffset;
        kafkaKey = recordKey;
    }

    @Override
    public @Nullable KeyState find(Key key, @Nullable Integer keyForm) {
        KeyState state = keys.find(key);
        if (state != null) {
            return state;
        }
        if (keyForm != null) {
            guard.verifyKeyForm(keyForm);
        }
        verifyTopic();
        if (guard.binding().hashed()
                && kafkaKey != null
                && Topic.hash(kafkaKey) % guard.binding().partitions() != partition) {
            throw new Restart(Restart.Cause.STRAY);
        }
        return keys.findSeed(key);
    }

    @Override
    public List<String> keyColumns() {
        return guard.binding().keyColumns();
    }

    @Override
    public @Nullable Row lastRow(Key key) {
        KeyState state = keys.find(key);
        return KeyState.lastRowOf(state != null ? state : keys.findSeed(key));
    }

    @Override
    public boolean hasUnquotedIds() {
        return guard.binding().unquotedIds();
    }

    @Override
    public RetainedChanges retained(Key key) {
        return keys.retained(key);
    }

    @Override
    public Erasures erasures() {
        return erasures;
    }

    @Override
    public void applied(Event event) {
        times = times.after(event);
    }

    SourceTimes times() {
        return times;
    }

    private void verifyTopic() {
        guard.verifyUnmoved(partition, offset);
    }

    @Override
    public Truncates truncates() {
        return sweep.truncates();
    }

    @Override
    public boolean hasKafkaKeys() {
        return guard.binding().keyForm() != null;
    }

    @Override
    public void requireOnlyPartition(Supplier<Problem> otherwise) {
        if (guard.binding().partitions() > 1) {
            throw otherwise.get();
        }
        verifyTopic();
    }

    @Override
    public void meetTruncate(Instant time) {
        if (guard.binding().partitions() > 1) {
            throw new Restart(Restart.Cause.TRUNCATE);
        }
        verifyTopic();
    }

    @Override
    public void meetShape() {
        verifyNames.run();
    }

    @Override
    public void keyedBy(List<String> columns) {
        guard.verifyKeyColumns(columns);
    }

    void storeBinding() {
        if (!guard.binding().equals(binding)) {
            binding = guard.binding();
            entries.put(Binding.ENTRY, binding.encode());
        }
    }

    Sweep sweep() {
        return sweep;
    }

    void store(Sweep next) {
        sweep = next;
        entries.put(Sweep.ENTRY, next.encode());
    }
}
