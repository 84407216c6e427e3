package io.annals.benchmarks.faults;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.annals.embedded.LocalPostgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each count that a fault run reports as 0 can be more, and an incident covers no more than it says. */
class CheckerTest {
    /**
     * Key 1 is read with the balance 0, is updated at the seconds 10, 20 and 30, deleted at 40 and inserted at 50. The
     * second update makes the balance negative and is dated back to 5, and the insert is dated back to 35. Key 2 is only read.
     */
    private static final String AUDIT = """
            1 1 1 0 R - - @00 1
            2 2 2 0 R - - @00 1
            3 1 3 1 U @10 @10 @10 10
            4 1 4 -2 U @20 @20 @05 20
            5 1 5 3 U @30 @30 @30 30
            6 1 5 3 D @40 @40 - 40
            7 1 7 4 I @50 @50 @35 50
            """;

    /** Each version's key, stamp, balance, operation, start and end. The extracts are of the seconds 1, 25 and 45. */
    private static final Map<Model, String> EXACT = Map.of(
            Model.PLAIN,
                    "1 1 0 R 01 10, 1 3 1 U 10 20, 1 4 -2 U 20 30, 1 5 3 U 30 40, 1 5 3 D 40 50, 1 7 4 I 50 -, 2 2 0 R 01 -",
            Model.FILTERED,
                    "1 1 0 R 01 10, 1 3 2 U 10 20, 1 3 2 D 20 30, 1 5 6 U 30 40, 1 5 6 D 40 50, 1 7 8 I 50 -, 2 2 0 R 01 -",
            Model.VALID_TIME,
                    "1 1 0 R 00 05, 1 4 -2 U 05 10, 1 3 1 U 10 30, 1 5 3 U 30 40, 1 5 3 D 40 40, 1 7 4 I 40 -, 2 2 0 R 00 -",
            Model.EXTRACT,
                    "0 0 0 R 01 25, 0 0 0 U 25 45, 0 0 0 U 45 -, 1 1 0 R 01 25, 1 4 -2 U 25 45, 1 4 -2 D 45 -, 2 2 0 R 01 -");

    @AutoClose
    private static Database database;

    @AutoClose
    private static Connection sql;

    @BeforeAll
    static void start() throws Exception {
        database = new Database(LocalPostgres.startUnsynced());
        sql = database.connect();
    }

    private static Instant at(int second) {
        return Instant.ofEpochSecond(second);
    }

    private static String copied(String rows) {
        return rows.replaceAll("(?m) -(?= |$)", " \\\\N")
                .replace(' ', '\t')
                .replaceAll("@(\\d\\d)", "1970-01-01T00:00:$1Z");
    }

    /** An extract has seen the transactions whose ids are below its second. */
    private static String actual(String versions) {
        StringBuilder rows = new StringBuilder();
        int number = 0;
        for (String version : versions.split(", ", -1)) {
            String[] cells = version.split(" ", -1);
            boolean isDeleted = "DTM".contains(cells[3]);
            boolean isOpen = cells[5].equals("-");
            rows.append(String.join(
                            " ",
                            cells[0],
                            cells[1],
                            cells[2],
                            cells[3],
                            "@" + cells[4],
                            isOpen ? "-" : "@" + cells[5],
                            "" + number++,
                            "" + (isOpen && !isDeleted),
                            "" + isDeleted,
                            cells[0].equals("0") ? "%d:%1$d:".formatted(Integer.parseInt(cells[4]) + 1) : "-"))
                    .append('\n');
        }
        return copied(rows.toString());
    }

    /** @param cover such as "gap 15 25", "mend 15 55", "stop 25", "pruned 25" or "erased 2", with commas between */
    private static Allowance allowance(String cover) {
        Map<String, List<Integer>> given = new HashMap<>();
        for (String each : cover == null ? new String[0] : cover.split(", ", -1)) {
            List<String> words = List.of(each.split(" ", -1));
            given.put(words.get(0), words.stream().skip(1).map(Integer::valueOf).toList());
        }
        Function<String, List<Allowance.Period>> periods = name -> Stream.ofNullable(given.get(name))
                .map(bounds -> new Allowance.Period(at(bounds.get(0)), at(bounds.get(1))))
                .toList();
        return new Allowance(
                Set.copyOf(given.getOrDefault("erased", List.of())),
                at(given.getOrDefault("pruned", List.of(0)).get(0)),
                at(2),
                periods.apply("gap"),
                periods.apply("mend"),
                given.containsKey("stop") ? at(given.get("stop").get(0)) : null);
    }

    private static Map<String, Long> found(Model model, String actual, String cover) throws Exception {
        Map<String, Long> counts = Checker.compare(sql, model, copied(AUDIT), actual, allowance(cover))
                .counts();
        counts.remove("exact");
        return counts;
    }

    /** The second column is replaced by the third, in the exact history. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PLAIN      | 01 10                          | 01 10                                                     |                         | {}
            FILTERED   | 01 10                          | 01 10                                                     |                         | {}
            VALID_TIME | 00 05                          | 00 05                                                     |                         | {}
            EXTRACT    | 01 25                          | 01 25                                                     |                         | {}
            PLAIN      | 10 20, 1 4 -2 U 20 30          | 10 30                                                     |                         | {lost=1}
            PLAIN      | 10 20, 1 4 -2 U 20 30          | 10 20                                                     |                         | {gaps=1, lost=1}
            PLAIN      | 1 4 -2 U 20 30                 | 1 4 -2 U 20 25, 1 4 -2 U 25 30                            |                         | {doubled=1}
            PLAIN      | 1 4 -2 U 20 30                 | 1 4 -2 U 20 20, 1 3 1 U 20 20, 1 4 -2 U 20 30             |                         | {repeated_zero_length=2}
            PLAIN      | 1 4 -2                         | 1 4 9                                                     |                         | {doubled=1, lost=1}
            PLAIN      | U 10 20                        | U 10 21                                                   |                         | {overlapping=1}
            PLAIN      | 10 20, 1 4 -2 U 20             | 10 21, 1 4 -2 U 21                                        |                         | {misdated=1}
            PLAIN      | 1 3 1 U 10 20, 1 4 -2 U 20     | 1 4 -2 U 10 20, 1 3 1 U 20                                |                         | {misdated=2, out_of_order=1}
            PLAIN      | 1 7 4 I                        | 1 7 4 U                                                   |                         | {wrong_flags=1}
            PLAIN      | 10 20, 1 4 -2 U 20 30          | 10 30                                                     | gap 15 25               | {covered_by_incident=1}
            PLAIN      | 10 20, 1 4 -2 U 20 30          | 10 30                                                     | gap 21 25, mend 15 25   | {lost=1}
            PLAIN      | 20 30, 1 5 3 U 30 40, 1 5 3 D  | 20 40, 1 4 -2 D                                           | gap 25 35               | {covered_by_incident=3}
            PLAIN      | 40 50, 1 7 4 I 50              | 40 -                                                      | gap 45 55               | {covered_by_incident=1, wrong_current=1}
            PLAIN      | 40 50, 1 7 4 I 50              | 40 55, 1 7 4 R 55                                         | mend 45 56              | {covered_by_incident=2}
            PLAIN      | 40 50, 1 7 4 I 50              | 40 55, 1 7 4 R 55                                         |                         | {doubled=1, lost=1}
            PLAIN      | 1 7 4 I 50                     | 1 7 4 I 50 55, 1 3 1 R 55                                 | mend 45 56              | {covered_by_incident=1, wrong_current=2}
            PLAIN      | 40 50, 1 7 4 I 50              | 40 -                                                      | stop 45                 | {covered_by_stop=1}
            PLAIN      | 10 20, 1 4 -2 U 20 30          | 10 30                                                     | stop 45                 | {lost=1}
            PLAIN      | 1 1 0 R 01 10, 1 3             | 1 3                                                       | pruned 15               | {}
            PLAIN      | 01 10                          | 01 10                                                     | pruned 15               | {doubled=1}
            PLAIN      | 01 10                          | 01 10                                                     | erased 2                | {doubled=1, wrong_current=1}
            FILTERED   | 1 3 2 D                        | 1 4 -4 U                                                  |                         | {doubled=1, lost=1}
            VALID_TIME | 1 4 -2 U 05 10, 1 3 1 U 10     | 1 3 1 U 05 10, 1 4 -2 U 10                                |                         | {misdated=2, out_of_order=1}
            VALID_TIME | 40 40, 1 7 4 I 40              | 40 50, 1 7 4 I 50                                         |                         | {misdated=1}
            EXTRACT    | 1 4 -2 U 25 45, 1 4 -2 D       | 1 3 1 U 25 45, 1 3 1 D                                    |                         | {doubled=2, lost=2}
            EXTRACT    | 01 25, 1 4 -2 U 25             | 01 26, 1 4 -2 U 26                                        |                         | {misdated=1}
            EXTRACT    | 1 1 0 R 01 25                  | 1 1 0 R 01 15, 1 3 1 U 15 25                              | gap 12 20               | {covered_by_incident=1}
            EXTRACT    | 1 1 0 R 01 25                  | 1 1 0 R 01 15, 1 3 1 U 15 25                              | gap 16 20               | {doubled=1}
            EXTRACT    | 1 1 0 R 01 25                  | 1 1 0 R 01 15, 1 5 3 U 15 25                              | gap 12 20               | {doubled=1}
            """)
    void findsWhatIsPlantedAndNothingElse(Model model, String right, String planted, String cover, String found)
            throws Exception {
        assertThat(EXACT.get(model)).contains(right);

        assertThat(found(model, actual(EXACT.get(model).replace(right, planted).replace("- -", "-")), cover))
                .hasToString(found);
    }

    @Test
    void aTombstoneMayNotBeCurrent() throws Exception {
        String actual = actual(EXACT.get(Model.PLAIN)).replace("false\ttrue", "true\ttrue");

        assertThat(found(Model.PLAIN, actual, null)).hasToString("{wrong_current=1, wrong_flags=1}");
    }

    @Test
    void theReaderSeesTwoOpenRowsAndHalfOfAChange() throws SQLException {
        makeTable("SELECT id, NULL::timestamptz AS valid_to FROM generate_series(1, 3) id");
        OpenRows reader = new OpenRows(3);

        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(0L, 0L);

        Sql.execute(database::connect, "INSERT INTO history.accounts VALUES (1)");
        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(1L, 0L);

        Sql.execute(database::connect, "UPDATE history.accounts SET valid_to = now() WHERE id = 1");
        reader.run(sql);
        assertThat(List.of(reader.sawTwoOpenRows(), reader.sawNoOpenRow())).containsExactly(1L, 1L);
    }

    private static void makeTable(String query) throws SQLException {
        Sql.execute(
                database::connect,
                "DROP SCHEMA IF EXISTS history CASCADE; CREATE SCHEMA history; CREATE TABLE history.accounts AS "
                        + query);
    }

    @Test
    void aStatusIsTooEarlyIfARowFromBeforeItsTimeComesLater() throws SQLException {
        makeTable("SELECT 100 AS id, 1 AS kafka_offset, 'U' AS operation, to_timestamp(10) AS committed_at");
        Sql.execute(
                database::connect,
                "CREATE TABLE history.annals_status AS SELECT 'accounts' AS history, to_timestamp(30) AS complete_through");
        Claims claims = new Claims();
        claims.run(sql);

        Sql.execute(database::connect, "INSERT INTO history.accounts VALUES (100, 2, 'U', to_timestamp(30))");
        assertThat(claims.tooEarly(database::connect)).isZero();

        Sql.execute(database::connect, "INSERT INTO history.accounts VALUES (101, 3, 'U', to_timestamp(20))");
        assertThat(claims.tooEarly(database::connect)).isOne();
    }

    @Test
    void whatJudgesTheHistorySharesNoCodeWithTheProduct() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("java..", "org..", "io.annals.benchmarks..")
                .check(new ClassFileImporter()
                        .importClasses(
                                Checker.class,
                                Model.class,
                                Allowance.class,
                                Incident.class,
                                Verdict.class,
                                OpenRows.class,
                                Claims.class,
                                Accounts.class,
                                Lake.class,
                                Sql.class,
                                Topics.class,
                                Trial.class));
    }
}
