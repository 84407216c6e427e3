package io.annals.deployment.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.annals.config.HistoryConfig;
import io.annals.run.MemoryDeployment;
import io.annals.schema.table.TableName;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnQuestionsTest {
    /** Capture has not seen nm renamed, as when that was in a gap of a binary log. */
    private static final TableReport REPLACED = new TableReport(
            "shop.public.t",
            new TableName("public", "t"),
            Map.of(),
            Map.of(),
            List.of("id", "name"),
            List.of(),
            List.of(),
            Map.of("name", List.of("nm")),
            null,
            false,
            List.of(),
            null);

    @AutoClose
    private final MemoryDeployment app = new MemoryDeployment(1, "");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            omit_cols: nm                                                       | true
            omit_cols: NM                                                       | true
            omit_cols: nm, renamed_cols: {nm: name}                             | false
            renamed_cols: {nm: name}                                            | false
            sql: "select id, upper(nm) as n from source", renamed_cols: {nm: name} | false
            sql: "select *, upper(nm) as n from source", renamed_cols: {nm: name}  | false
            """)
    void aColumnThatTakesAnothersPlaceIsAskedAboutOnlyIfThatIsOmitted(String settings, boolean isAsked) {
        app.history(settings);
        HistoryConfig written = app.history();
        HistoryConfig today = written.following(Following.names(written, Map.of(), Map.of()), List.of(), List.of());

        assertThat(ColumnQuestions.first(today, REPLACED).isPresent()).isEqualTo(isAsked);
    }
}
