package io.annals.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletionException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterTest {
    @ParameterizedTest
    @CsvSource({
        "INVALID_TXN_STATE, true",
        "TRANSACTION_ABORTABLE, true",
        "INVALID_PRODUCER_ID_MAPPING, true",
        "INVALID_PRODUCER_EPOCH, true",
        "FENCED_INSTANCE_ID, false",
        "TRANSACTIONAL_ID_AUTHORIZATION_FAILED, false",
        "INVALID_TRANSACTION_TIMEOUT, false"
    })
    void aLostTransactionIsToldFromWhatANewProducerWouldMeetAgain(Errors answer, boolean lost) {
        assertThat(Cluster.hasLostTransaction(new CompletionException(new StreamsException(answer.exception()))))
                .isEqualTo(lost);
    }
}
