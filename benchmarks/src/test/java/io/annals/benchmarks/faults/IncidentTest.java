package io.annals.benchmarks.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an incident covers, and whether a fault explains it. */
class IncidentTest {
    private static final List<Round> ROUNDS = List.of(
            new Round(List.of(Fault.KILL_COPY, Fault.KILL_BROKER), at(0), at(10)),
            new Round(List.of(Fault.ADD_PARTITIONS), at(10), at(20)),
            new Round(List.of(Fault.EXPIRE_INPUT), at(20), at(30)));

    private static Instant at(Integer second) {
        return second == null ? null : Instant.ofEpochSecond(second);
    }

    @ParameterizedTest
    @CsvSource({
        "gap, 5, false",
        "stop, 5, false",
        "gap, 15, false",
        "stop, 15, true",
        "gap, 25, true",
        "gap, 35, false",
        "settings, 25, false"
    })
    void aGapOrAStopNeedsAFaultOfItsRoundThatCanCauseIt(String kind, int second, boolean isExplained) {
        assertThat(new Incident("t", kind, at(second), "", null, null).isExplainedBy(ROUNDS))
                .isEqualTo(isExplained);
    }

    @ParameterizedTest
    @CsvSource({"22, 24, 22, 24", "5, 24, 20, 24", ", , 20, 30"})
    void aGapCoversWhatItSaysAndNoMoreThanItsRound(Integer from, Integer to, int coveredFrom, int coveredTo) {
        Allowance allowance = new Allowance(Set.of(), at(0), at(0), List.of(), List.of(), null)
                .with(
                        List.of(
                                new Incident("t", "gap", at(25), "", at(from), at(to)),
                                new Incident("t", "stop", at(15), "", null, null)),
                        ROUNDS);

        assertThat(allowance.gaps()).containsExactly(new Allowance.Period(at(coveredFrom), at(coveredTo)));
        assertThat(allowance.mends()).containsExactly(new Allowance.Period(at(20), at(30)));
    }
}
