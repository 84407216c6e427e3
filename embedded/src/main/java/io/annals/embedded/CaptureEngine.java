package io.annals.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Runs a Debezium connector in this process and sends its records to Kafka, as a Connect worker with JsonConverter would. */
public final class CaptureEngine implements AutoCloseable {
    /** Called on the engine's thread, in the records' order. */
    public interface Listener {
        /** Returns the records that are to go to Kafka for a batch of Debezium's. */
        List<SourceRecord> prepare(List<SourceRecord> batch);

        /** What to send for a record that belongs in Kafka. */
        ProducerRecord<byte[], byte[]> fit(ProducerRecord<byte[], byte[]> converted);

        /** Called once Kafka has the record and all before it. Says whether its offset is a safe place to resume. */
        boolean passed(SourceRecord record);
    }

    private final SchemaOnceConverter keys = new SchemaOnceConverter(true);
    private final SchemaOnceConverter values = new SchemaOnceConverter(false);
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final AtomicReference<Exception> sendFailure = new AtomicReference<>();
    private final Producer<byte[], byte[]> producer;
    private final Listener listener;
    private final DebeziumEngine<RecordChangeEvent<SourceRecord>> engine;

    private CaptureEngine(Map<String, String> connector, Producer<byte[], byte[]> producer, Listener listener) {
        this.producer = producer;
        this.listener = listener;
        Properties properties = new Properties();
        properties.putAll(connector);
        engine = DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                .using(properties)
                .using((success, message, failure) -> {
                    if (!success) {
                        ended.completeExceptionally(requireNonNullElse(failure, new IllegalStateException(message)));
                    }
                })
                .notifying(this::send)
                .build();
    }

    public static CaptureEngine start(
            Map<String, String> connector, Producer<byte[], byte[]> producer, Listener listener) {
        CaptureEngine capture = new CaptureEngine(connector, producer, listener);
        Thread thread = new Thread(
                () -> {
                    try {
                        capture.engine.run();
                        capture.ended.complete(true);
                    } catch (RuntimeException | LinkageError failure) {
                        capture.ended.completeExceptionally(failure);
                    }
                },
                "annals-debezium");
        thread.setDaemon(true);
        thread.start();
        return capture;
    }

    private void send(
            List<RecordChangeEvent<SourceRecord>> events,
            DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
            throws InterruptedException {
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        try {
            for (SourceRecord record : listener.prepare(
                    events.stream().map(RecordChangeEvent::record).toList())) {
                sent.add(producer.send(listener.fit(convert(record)), (receipt, failure) -> closeOn(failure)));
            }
            producer.flush();
            for (Future<RecordMetadata> receipt : sent) {
                receipt.get();
            }
        } catch (ExecutionException | RuntimeException failure) {
            throw new CompletionException(requireNonNullElse(sendFailure.get(), failure));
        }
        for (RecordChangeEvent<SourceRecord> event : events) {
            if (listener.passed(event.record())) {
                committer.markProcessed(event);
            }
        }
        committer.markBatchFinished();
    }

    /** No record may overtake one that failed: when that is sent again, it would look like a repeat and be dropped. */
    private void closeOn(@Nullable Exception failure) {
        if (failure != null && sendFailure.compareAndSet(null, failure)) {
            producer.close(Duration.ZERO);
        }
    }

    private ProducerRecord<byte[], byte[]> convert(SourceRecord record) {
        String topic = record.topic();
        ProducerRecord<byte[], byte[]> converted = new ProducerRecord<>(
                topic,
                record.kafkaPartition(),
                record.key() == null ? null : keys.bytes(topic, record.keySchema(), record.key()),
                record.value() == null ? null : values.bytes(topic, record.valueSchema(), record.value()));
        record.headers()
                .forEach(header -> converted
                        .headers()
                        .add(
                                header.key(),
                                header.value() instanceof String text
                                        ? text.getBytes(UTF_8)
                                        : keys.bytes(topic, header.schema(), header.value())));
        return converted;
    }

    /** Throws the engine's failure, if it has had one. */
    public boolean hasEnded() {
        return ended.getNow(false);
    }

    @Override
    public void close() throws IOException {
        // The engine refuses to stop while its connector is starting. It is left behind if that hangs.
        for (int tries = 0; tries < 150 && !ended.isDone(); tries++) {
            try {
                engine.close();
                return;
            } catch (IllegalStateException startingOrStopping) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
    }
}
