package io.annals.deployment;

import io.annals.config.HistoryConfig;
import io.annals.config.OutputSettings;
import io.annals.kafka.TopicSpec;
import java.time.Duration;
import java.util.List;

/** The names of one history's topics, groups and transactions. They are stored, so they cannot change. */
public record HistoryNames(String deployment, HistoryConfig history) {
    public static final String KEYS_STORE = "keys";
    public static final String PROGRESS_STORE = "progress";

    public String applicationId() {
        return applicationId(deployment, history.id().kafkaName());
    }

    private static String applicationId(String deployment, String kafkaName) {
        return deployment + "." + kafkaName;
    }

    /** The consumer groups of a history that need not be in the config: that of its stream, and that of its table's writers. */
    public static List<String> groups(String deployment, String kafkaName) {
        return List.of(applicationId(deployment, kafkaName), deployment + "-writer." + kafkaName);
    }

    /** The topics of a history that need not be in the config, with its history topic last. */
    public static List<String> topicNames(String deployment, String kafkaName, String historyTopic) {
        String application = applicationId(deployment, kafkaName);
        return List.of(
                journal(application, Control.Work.AMENDMENT),
                journal(application, Control.Work.EXTRACT),
                changelog(application, PROGRESS_STORE),
                changelog(application, KEYS_STORE),
                OutputSettings.deadLetterTopic(historyTopic),
                historyTopic);
    }

    private static String changelog(String applicationId, String store) {
        return applicationId + "-" + store + "-changelog";
    }

    /** The topic that holds a large amendment or extract until all of it is published. */
    public String journal(Control.Work work) {
        return journal(applicationId(), work);
    }

    private static String journal(String applicationId, Control.Work work) {
        return transactionalId(applicationId, work) + "-journal";
    }

    public String writerGroup() {
        return groups(deployment, history.id().kafkaName()).get(1);
    }

    public String keysChangelog() {
        return changelog(KEYS_STORE);
    }

    public String progressChangelog() {
        return changelog(PROGRESS_STORE);
    }

    /** The transactional id of whoever does this work, so that there is one at a time. */
    public String transactionalId(Control.Work work) {
        return transactionalId(applicationId(), work);
    }

    private static String transactionalId(String applicationId, Control.Work work) {
        return applicationId + (work == Control.Work.AMENDMENT ? "-amend" : "-extract");
    }

    /** The change topic of a history that has extracts. One partition keeps an extract's changes before the next one's. */
    public TopicSpec extractTopic(int maxBytes) {
        return TopicSpec.log(history.input().topic(), 1, maxBytes, null);
    }

    String changelog(String store) {
        return changelog(applicationId(), store);
    }

    /** The topics that the history writes, with its history topic first. */
    public List<TopicSpec> topics(int partitions, int maxBytes) {
        return List.of(
                TopicSpec.compacted(history.output().topic(), partitions, maxBytes),
                TopicSpec.log(history.output().deadLetterTopic(), partitions, maxBytes, Duration.ofDays(90)),
                TopicSpec.compacted(keysChangelog(), partitions, maxBytes).withSegmentBytes(128 << 20),
                TopicSpec.compacted(progressChangelog(), partitions, maxBytes)
                        .withSegmentBytes(Math.max(maxBytes, 16 << 20)));
    }
}
