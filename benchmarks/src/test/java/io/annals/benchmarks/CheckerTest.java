package io.annals.benchmarks;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.annals.embedded.LocalPostgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each count that a fault run reports as 0 can be more. */
class CheckerTest {
    private static final String EXACT_HISTORY = """
            DROP SCHEMA IF EXISTS history CASCADE;
            CREATE SCHEMA history;
            CREATE TABLE history.accounts AS
            SELECT id, stamp, balance, operation, valid_from, lead(valid_from) OVER later AS valid_to, n AS version_seq,
                   operation = 'D' AS is_deleted, operation <> 'D' AND lead(n) OVER later IS NULL AS is_current
            FROM (SELECT *, pg_xact_commit_timestamp(xmin) AS valid_from FROM audit) changes
            WINDOW later AS (PARTITION BY id ORDER BY n)""";

    @AutoClose
    private static Database database;

    @AutoClose
    private static Connection sql;

    @BeforeAll
    static void changeTheSource() throws Exception {
        database = new Database(LocalPostgres.start());
        database.configure("track_commit_timestamp = on");
        sql = database.connect();
        Accounts.create(sql);
        execute("UPDATE accounts SET stamp = DEFAULT, balance = 1 WHERE id = 1");
        execute("UPDATE accounts SET stamp = DEFAULT, balance = 2 WHERE id = 1; "
                + "UPDATE accounts SET stamp = DEFAULT, balance = 3 WHERE id = 1");
        execute("UPDATE accounts SET stamp = DEFAULT, balance = 4 WHERE id = 1");
        execute("UPDATE accounts SET stamp = DEFAULT, id = -2 WHERE id = 2");
    }

    @BeforeEach
    void makeAnExactHistory() throws SQLException {
        execute(EXACT_HISTORY);
    }

    private static void execute(String text) throws SQLException {
        try (Statement statement = sql.createStatement()) {
            statement.execute(text.replace("$h", "history.accounts"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT 1                                                                          | {}
            DELETE FROM $h WHERE balance = 2                                                  | {lost=1}
            DELETE FROM $h WHERE balance = 1                                                  | {gaps=1, lost=1}
            INSERT INTO $h SELECT * FROM $h WHERE balance = 2                                 | {doubled=1}
            UPDATE $h SET balance = 9 WHERE balance = 1                                       | {doubled=1, lost=1}
            UPDATE $h SET valid_to = valid_to + '1 microsecond' WHERE balance = 1             | {overlapping=1}
            UPDATE $h SET valid_to = NULL, is_current = true WHERE balance = 1                | {overlapping=1}
            UPDATE $h SET valid_to = now(), is_current = false WHERE balance = 4              | {gaps=1}
            UPDATE $h SET version_seq = -version_seq WHERE id = 1                             | {gaps=1, out_of_order=1, overlapping=1}
            UPDATE $h SET valid_from = valid_from - interval '1 microsecond' WHERE id = -2    | {misdated=1}
            UPDATE $h SET is_current = true WHERE is_deleted                                  | {wrong_flags=1}
            """)
    void findsWhatIsPlantedAndNothingElse(String damage, String found) throws Exception {
        execute(damage);

        Map<String, Long> wrong = new TreeMap<>(Checker.compare(sql, sql));

        wrong.values().removeIf(count -> count == 0);
        assertThat(wrong).hasToString(found);
    }

    @Test
    void theReaderSeesTwoOpenRowsAndHalfOfAChange() throws SQLException {
        OpenRows reader = new OpenRows(Accounts.FIRST);

        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(0L, 0L);

        execute("UPDATE $h SET valid_to = NULL WHERE balance = 1");
        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(1L, 0L);

        execute("UPDATE $h SET valid_to = now() WHERE id = 1");
        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(1L, 1L);
    }

    @Test
    void whatJudgesTheHistorySharesNoCodeWithTheProduct() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("java..", "org..", "io.annals.benchmarks")
                .check(new ClassFileImporter()
                        .importClasses(Checker.class, OpenRows.class, Accounts.class, Topics.class, Trial.class));
    }
}
