package io.annals.embedded;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.SharedServer;
import kafka.server.StandardFaultHandlerFactory;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.controller.ControllerRequestContext;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.ServerSocketFactory;
import org.slf4j.LoggerFactory;

/**
 * A controller and a broker, started so that the broker never sees its partitions lose their leader.
 *
 * <p>Kafka 4.3 and 4.4 take a partition without a leader for a deleted one, and end a transaction without writing its
 * markers there (KAFKA-20734). Readers of committed records then wait for ever. A broker that restarts in the usual way
 * meets this: it resumes the commits that were under way, and loses its partitions when its old session runs out. So
 * here the old registration is removed before the broker starts, and its session must be too long to run out.
 */
final class KafkaNode implements AutoCloseable {
    private final ControllerServer controller;
    private final BrokerServer broker;

    KafkaNode(KafkaConfig config) {
        var stored = KafkaRaftServer.initializeLogDirs(config, LoggerFactory.getLogger(KafkaNode.class), "");
        SharedServer shared = new SharedServer(
                config,
                stored._1(),
                Time.SYSTEM,
                new Metrics(),
                CompletableFuture.completedFuture(
                        QuorumConfig.parseVoterConnections(config.quorumConfig().voters())),
                List.of(),
                new StandardFaultHandlerFactory(),
                ServerSocketFactory.INSTANCE);
        broker = new BrokerServer(shared);
        controller = new ControllerServer(shared, KafkaRaftServer.configSchema(), stored._2());
        controller.startup();
        try {
            unregister(config.nodeId());
            broker.startup();
        } catch (RuntimeException failure) {
            controller.shutdown();
            throw failure;
        }
    }

    private void unregister(int node) {
        // The first image is whole: the loader publishes none before it has read to the log's end.
        await(() -> controller.controller().isActive()
                && !controller.metadataCache().currentImage().isEmpty());
        if (isRegistered(node)) {
            controller
                    .controller()
                    .unregisterBroker(
                            new ControllerRequestContext(
                                    new RequestHeaderData(), KafkaPrincipal.ANONYMOUS, OptionalLong.empty()),
                            node)
                    .join();
            await(() -> !isRegistered(node));
        }
    }

    private boolean isRegistered(int node) {
        return controller.metadataCache().currentImage().cluster().brokers().containsKey(node);
    }

    private static void await(BooleanSupplier condition) {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(5));
        while (!condition.getAsBoolean()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("the embedded Kafka's controller does not answer");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    @Override
    public void close() {
        broker.shutdown();
        controller.shutdown();
    }
}
