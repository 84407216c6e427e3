package io.annals.input;

import io.annals.history.model.Event;
import io.annals.history.model.Key;
import io.annals.input.debezium.ChangeDecoder;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.Formats;
import io.annals.input.debezium.KnownKeys;
import io.annals.input.debezium.MissingColumn;
import io.annals.input.stage.UnfitSetting;
import io.annals.schema.BadRecord;
import io.annals.schema.registry.RegistryFailure;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The one place where a record becomes an event. {@link Pipeline} applies what it reads; other commands only peek, and
 * so see each record as the history does. For one thread.
 */
public final class ChangeReader {
    /** A decoder for each partition, since a null record's key is read as that of the record before it was. */
    private final Map<Integer, ChangeDecoder> decoders = new HashMap<>();

    private final Function<Integer, ChangeDecoder> newDecoder;
    private final Formats formats;

    /** For records anywhere in a topic, with no history's state to go by. */
    public ChangeReader(InputSettings input, Formats formats) {
        this(input, formats, partition -> new byte[0]);
    }

    /** @param memories what {@link Pipeline#memory} last returned for each partition */
    public ChangeReader(InputSettings input, Formats formats, IntFunction<byte[]> memories) {
        this(input, formats, memories, warning -> {});
    }

    ChangeReader(InputSettings input, Formats formats, IntFunction<byte[]> memories, Consumer<String> warn) {
        this.formats = formats;
        newDecoder = partition -> new ChangeDecoder(input.source(), formats, memories.apply(partition), warn);
    }

    ChangeDecoder.Decoded read(int partition, ChangeRecord record, KnownKeys known) {
        return decoders.computeIfAbsent(partition, newDecoder).decode(record, known);
    }

    byte[] memory(int partition) {
        return decoders.computeIfAbsent(partition, newDecoder).memory();
    }

    /** The record's event, or null if it cannot be read. A registry failure that would stop the history is thrown. */
    public @Nullable Event peek(int partition, ChangeRecord record, KnownKeys known) {
        try {
            return read(partition, record, known).event();
        } catch (BadRecord | MissingColumn | UnfitSetting unreadable) {
            return null;
        } catch (RegistryFailure failure) {
            if (formats.stopsOn(failure)) {
                throw failure;
            }
            return null;
        }
    }

    /** The key of a record whose value may be unreadable. Empty if its Kafka key does not tell. */
    public Optional<Key> key(int partition, ChangeRecord record, KnownKeys known) {
        return decoders.computeIfAbsent(partition, newDecoder).key(record, known);
    }

    /** When the source made the change of a record whose row may be unreadable. Empty if it does not tell. */
    public Optional<Instant> time(int partition, ChangeRecord record) {
        return decoders.computeIfAbsent(partition, newDecoder).time(record);
    }
}
