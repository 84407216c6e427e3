package io.annals.sink;

import static java.util.Objects.requireNonNullElse;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/** Loads history topics into their PostgreSQL tables, exactly once. */
public final class HistorySinkConnector extends SinkConnector {
    private Map<String, String> properties = Map.of();

    /** Connect makes it by reflection. */
    public HistorySinkConnector() {}

    static String release() {
        return requireNonNullElse(HistorySinkConnector.class.getPackage().getImplementationVersion(), "unreleased");
    }

    @Override
    public String version() {
        return release();
    }

    @Override
    public ConfigDef config() {
        return SinkSettings.definition();
    }

    @Override
    public Config validate(Map<String, String> given) {
        return SinkSettings.validate(given);
    }

    @Override
    public void start(Map<String, String> given) {
        properties = SinkSettings.checked(given).properties();
    }

    @Override
    public Class<? extends Task> taskClass() {
        return HistorySinkTask.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return Collections.nCopies(maxTasks, properties);
    }

    @Override
    public void stop() {}
}
