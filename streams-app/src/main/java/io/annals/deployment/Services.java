package io.annals.deployment;

import static java.util.Objects.requireNonNull;

import io.annals.base.Messages;
import io.annals.base.Meter;
import io.annals.base.ParallelWork;
import io.annals.base.Problem;
import io.annals.base.Shutdown;
import io.annals.base.Timings;
import io.annals.config.Config;
import io.annals.config.HistoryConfig;
import io.annals.config.OutputSettings;
import io.annals.config.SettingTable;
import io.annals.kafka.Cluster;
import io.annals.kafka.Topic;
import io.annals.postgres.HistoryWriter;
import io.annals.postgres.PostgresTarget;
import io.annals.schema.registry.Registry;
import io.annals.schema.topic.AvroHistoryEncoder;
import io.annals.schema.topic.HistoryEncoder;
import io.annals.schema.topic.HistorySubjects;
import io.annals.schema.topic.JsonHistoryEncoder;
import io.annals.target.TableTarget;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A deployment's config and servers, with where a command's messages go and how it is asked to stop.
 *
 * @param database null if only topics are written
 */
public record Services(
        Config config,
        Cluster cluster,
        Control control,
        @Nullable Registry registry,
        @Nullable DataSource database,
        Messages messages,
        Shutdown shutdown,
        Timings timings) {
    /** With a reader of the control topic of its own, and the standard timings. */
    public Services(
            Config config,
            Cluster cluster,
            @Nullable Registry registry,
            @Nullable DataSource database,
            Messages messages,
            Shutdown shutdown) {
        this(
                config,
                cluster,
                new Control(cluster, config.name()),
                registry,
                database,
                messages,
                shutdown,
                Timings.STANDARD);
    }

    /** With messages that name the history. */
    public Services about(HistoryConfig history) {
        return about(history.name());
    }

    public Services about(String subject) {
        return new Services(config, cluster, control, registry, database, messages.about(subject), shutdown, timings);
    }

    /** With messages that go nowhere. */
    public Services silent() {
        return new Services(config, cluster, control, registry, database, Messages.none(), shutdown, timings);
    }

    /** For work beside a history, which must neither take its writers' connections nor outlast it. */
    public Services apart(@Nullable DataSource ownDatabase, Shutdown ownShutdown) {
        return new Services(config, cluster, control, registry, ownDatabase, messages, ownShutdown, timings);
    }

    public HistoryNames names(HistoryConfig history) {
        return new HistoryNames(config.name(), history);
    }

    public Budget budget() {
        return Budget.of(config);
    }

    /** The history's table, written over so many connections. */
    public TableTarget target(HistoryConfig history, Topic output, int connections) {
        String description = history.values().find(SettingTable.DESCRIPTION);
        return new PostgresTarget(Stream.generate(() -> new HistoryWriter(
                        requireNonNull(database),
                        history.table(),
                        description,
                        output.name(),
                        output.id(),
                        messages::say))
                .limit(connections)
                .toList());
    }

    /** Makes encoders for a history topic, one for each thread. They share what the registry has answered. */
    public Supplier<HistoryEncoder> encoders(OutputSettings output) {
        if (!output.writesAvro()) {
            return JsonHistoryEncoder::new;
        }
        HistorySubjects subjects = new HistorySubjects(requireNonNull(registry), output.topic());
        return () -> new AvroHistoryEncoder(subjects);
    }

    public Meter meter(String work, long total) {
        return new Meter(work, total, messages, shutdown);
    }

    /** Hands on the committed records between the offsets, and tells how far it has come. It fetches on this thread, while another takes the records. */
    public void read(
            Topic topic,
            Map<Integer, Long> from,
            Map<Integer, Long> until,
            Consumer<ConsumerRecord<byte[], byte[]>> each) {
        Meter meter = meter(
                "reading " + topic.name() + ", records",
                until.entrySet().stream()
                        .mapToLong(end -> Math.max(0, end.getValue() - from.getOrDefault(end.getKey(), 0L)))
                        .sum());
        try (ParallelWork<ConsumerRecord<byte[], byte[]>, Boolean> work = ParallelWork.inOrder("reader", each)) {
            cluster.reader().readAll(topic, from, until, record -> {
                meter.add(1);
                work.add(record, ArrayUtils.getLength(record.value()));
            });
            work.finish();
        }
    }

    /** Reads a topic, if it exists, from the offsets in {@code next} to its end, and moves them there. */
    public void follow(String name, Map<Integer, Long> next, Consumer<ConsumerRecord<byte[], byte[]>> each) {
        cluster.topics().find(name).ifPresent(topic -> {
            cluster.topics().starts(topic).forEach((partition, start) -> next.merge(partition, start, Math::max));
            Map<Integer, Long> ends = cluster.topics().stableEnds(topic);
            read(topic, next, ends, each);
            next.putAll(ends);
        });
    }

    /** Returns the database, or says that {@code need} cannot do without one. */
    public DataSource requireDatabase(String need) {
        if (database == null) {
            throw Problem.usage(need + " needs a postgres block in the config");
        }
        return database;
    }
}
