package io.annals.inspect.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WhenTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-12-24 9:30",
                "2026-12-24T9:30:00",
                " 2026-12-24  09:30 ",
                "2026-12-24 09:30 UTC",
                "2026-12-24 9:30utc",
                "2026-12-24 10:30 +01:00",
                "2026-12-24T10:30 01:00",
                "2026-12-24 10:30:00.000 01",
                "2026-12-24 8:30-01:00"
            })
    void aTimeIsReadAsPeopleTypeIt(String typed) {
        assertThat(When.read("as_of", typed)).isEqualTo("2026-12-24T09:30:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2026-12-24 9:30 CET", "24/12/2026", "2026-12-24 9:30 pm", ""})
    void whatCouldMeanAnotherTimeIsRefused(String typed) {
        assertThatThrownBy(() -> When.read("as_of", typed)).hasMessageContaining("must be a time");
    }
}
