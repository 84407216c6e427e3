package io.annals.source.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.base.Problem;
import io.annals.source.catalog.SourceTable;
import io.annals.testing.Deployment;
import io.annals.testing.Events;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LedgerTest {
    private static final String STORED =
            "{'format':1,'source':'annals_shop','generation':'g','begun':true,'snapshotted':['public.t']}";
    private static final Ledger LEDGER = new Ledger("annals_shop", "g", true, Set.of("public.t"), "", "");

    private static Ledger decode(String stored) {
        return Ledger.decode(Deployment.bytes(Events.json(stored)));
    }

    private static String[] fields(String object) {
        return object.replaceFirst("^\\{(.*)}$", "$1").split(",");
    }

    @Test
    void theFirstFormatIsRead() {
        assertThat(decode(STORED)).isEqualTo(LEDGER);
    }

    /** The order of the fields is no part of the format. */
    @Test
    void theFirstFormatIsWritten() {
        assertThat(fields(new String(LEDGER.encode(), UTF_8)))
                .containsExactlyInAnyOrder(fields(Events.json(STORED.replace("}", ",'gap':'','server':''}"))));
    }

    @Test
    void whatIsWrittenIsReadBack() {
        Ledger fresh = Ledger.fresh("1000000007", "the slot was lost").on("2");
        Ledger later = fresh.begin()
                .withSnapshots(
                        List.of(new SourceTable("public", "t"), new SourceTable("Größe", "a \"b\"\n\uD83D\uDE00")));

        assertThat(Ledger.decode(fresh.encode())).isEqualTo(fresh);
        assertThat(Ledger.decode(later.encode())).isEqualTo(later);
    }

    @Test
    void anUnknownFieldOfTheFirstFormatIsIgnored() {
        assertThat(decode(STORED.replace("'begun'", "'added':[1],'begun'"))).isEqualTo(LEDGER);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'format':2,'source':'s','generation':'g','begun':true,'snapshotted':[]}",
                "{'format':2,'source':{'slot':'s'}}",
                "{'format':'1','source':'s','generation':'g','begun':true,'snapshotted':[]}",
                "{'source':'s','generation':'g','begun':true,'snapshotted':[]}",
                "{'format':1,'source':'s','generation':'g','begun':true}",
                "[1]"
            })
    void anotherFormatIsRefused(String stored) {
        assertThatThrownBy(() -> decode(stored))
                .isInstanceOf(Problem.class)
                .hasMessage("its ledger has a format that needs a later version of Annals");
    }
}
