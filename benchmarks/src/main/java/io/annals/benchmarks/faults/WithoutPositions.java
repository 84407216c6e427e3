package io.annals.benchmarks.faults;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Takes the log position out of each change, so that no mark can tell one that is resent. Debezium makes it by name. */
public final class WithoutPositions implements Transformation<SourceRecord> {
    @Override
    public SourceRecord apply(SourceRecord record) {
        if (record.value() instanceof Struct change && change.schema().field("after") != null) {
            change.getStruct("source").put("lsn", null).put("sequence", null);
        }
        return record;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
