package io.annals.input.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.postgres.Sql;
import io.annals.schema.RawJson;
import io.annals.testing.Ran;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Series of exports through annals build. A file named s.csv is of the second s. */
class ExportsTest {
    private static final String TYPED =
            "column_types: {id: int, price: 'numeric(10,2)', day: date, at: timestamptz, ok: boolean, doc: jsonb}";

    @TempDir
    private Path folder;

    private Path file(String name) throws IOException {
        String second = name.substring(0, name.indexOf('.')).replaceFirst("\\D.*", "");
        return Files.createDirectories(folder.resolve("in"))
                .resolve("t-1970-01-01T0000" + "0".repeat(2 - second.length()) + name);
    }

    private void save(String name, String text) throws IOException {
        Files.writeString(file(name), text);
    }

    private static String ids(int from, int until) {
        return IntStream.range(from, until).mapToObj(id -> id + ",a\n").collect(joining("", "id,n\n", ""));
    }

    private Ran build(String settings, String... more) {
        Path config = Ran.write(
                folder.resolve("annals.yml"),
                "defaults: {unique_key: id}\nhistories: [{name: t, extract: {}, config: {" + settings + "}}]");
        return Ran.annals(
                Stream.concat(Stream.of("build", folder.resolve("in"), "-o", "jsonl", "-c", config), Stream.of(more))
                        .toArray());
    }

    private List<String> rows(String settings, String columns, String... more) {
        Ran ran = build(settings, more);
        assertThat(ran.status()).as(ran.err()).isZero();
        return ran.rows(columns);
    }

    private String refusal(String settings) {
        Ran ran = build(settings);
        assertThat(ran.status()).as(ran.err()).isEqualTo(1);
        return ran.err().replace(folder.resolve("in") + "/t-1970-01-01T0000", "");
    }

    @Test
    void rowsComeChangeGoAndReturn() throws IOException {
        save("1.csv", "id,n\n1,a\n2,a\n3,a\n");
        save("2.csv", "id,n\n1,a\n2,b\n");
        save("3.csv", "id,n\n3,a\n2,\n1,a\n");
        assertThat(rows("", "id n operation valid_from valid_to"))
                .containsExactly(
                        "1 a R 1 -", "2 a R 1 2", "3 a R 1 2", "2 b U 2 3", "3 a D 2 3", "2 - U 3 -", "3 a I 3 -");
    }

    @Test
    void versionsStartAtUpdatedAtAndDeletesAtTheExtract() throws IOException {
        save("10.csv", "id,u\n1,1970-01-01 00:00:04\n2,1970-01-01 00:00:05\n");
        save("20.csv", "id,u\n1,01.01.1970 00:00:15\n");
        assertThat(rows("updated_at: u", "id operation valid_from"))
                .containsExactly("1 R 4", "2 R 5", "1 U 15", "2 D 20");
    }

    @Test
    void anotherSpellingOfTheSameValuesSendsNothing() throws IOException {
        save(
                "1.csv",
                "id,price,day,at,ok,doc\n7,1234.5,2026-03-13,2026-03-02T10:00:00Z,true,\"{\"\"a\"\":1,\"\"b\"\":2}\"\n");
        save(
                "2.csv",
                "\uFEFFVendors\r\n\r\nDOC;Ok;At;Day;Price;ID\r\n\"{ \"\"b\"\": 2, \"\"a\"\": 1 }\";TRUE;2026-03-02 11:00:00+01;13/3/2026; 1234.50;7.0\r\n;;;;;\r\n");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file("3.jsonl.gz")))) {
            out.write(
                    "{\"doc\":{\"b\":2,\"a\":1},\"id\":7,\"price\":1234.500,\"day\":\"13 Mar 2026\",\"at\":\"2026-03-02 10:00\",\"ok\":true}\n"
                            .getBytes(UTF_8));
        }
        assertThat(build(TYPED).err()).contains("t: 1 record (new version 1)");
    }

    @Test
    void parquetHasItsOwnTypesAndALaterCsvKeepsThem() throws Exception {
        try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:")) {
            Sql.execute(
                    duckDb,
                    "COPY (SELECT 7 AS id, 1.5::decimal(9, 2) AS price, date '2026-03-02' AS day) TO '"
                            + file("1.parquet") + "'");
        }
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file("2.parquet.gz")))) {
            Files.copy(file("1.parquet"), out);
        }
        save("3.csv", "id,price,day\n07,1.5,02.03.2026\n8,2,\n");
        assertThat(rows("", "id day valid_from")).containsExactly("7 2026-03-02 1", "8 - 3");
    }

    @Test
    void aDecimalCommaNeedsItsSetting() throws IOException {
        save("1.csv", "id;price\n1;1.234,5\n2;-0,25\n3;7\n");
        assertThat(refusal("column_types: {price: numeric}")).contains("01.csv:2", "set decimal_comma: true");
        assertThat(rows("column_types: {price: numeric}, decimal_comma: true", "id price"))
                .containsExactly("1 1234.5", "2 -0.25", "3 7");
        save("2.csv", "id;price\n1;1234.5\n");
        assertThat(refusal("column_types: {price: numeric}, decimal_comma: true"))
                .contains("02.csv:2", "has a decimal point");
    }

    @Test
    void theDayAndTheMonthAreToldByAllOfAFilesDatesOrNotAtAll() throws IOException {
        save("1.csv", "id,day\n1,3/2/2026\n2,25/2/2026\n");
        assertThat(rows("column_types: {day: date}", "day")).containsExactly("2026-02-03", "2026-02-25");
        save("1.csv", "id,day\n1,3/2/2026\n");
        assertThat(build("column_types: {day: date}").err()).contains("ambiguous", "give extract a time_format");
    }

    @Test
    void anyTextKeepsItsCharacters() throws IOException {
        String text = "a\\b|c\t\\N\r\n\013😀\"";
        save(
                "1.jsonl",
                RawJson.text(Map.of("id", text, "k", "|", "n", text))
                        + "\n{\"id\":\"x\",\"k\":\"\",\"n\":\"\\ud800\"}");
        save("2.jsonl", "{\"id\":\"x\",\"k\":\"\",\"n\":\"\"}");
        assertThat(rows("unique_key: [id, k]", "id k n operation"))
                .containsExactly(text + " | " + text + " R", "x  \uFFFD R", text + " | " + text + " D", "x   U");
    }

    @Test
    void filesOfOneTimeAreOneExtract() throws IOException {
        save("1a.csv", "id,n\n1,a\n");
        save("1b.csv", "N,ID\nb,2\n");
        Files.writeString(folder.resolve("in/_SUCCESS"), "");
        assertThat(rows("", "id n")).containsExactly("1 a", "2 b");
        save("1c.csv", "id,n\n2,c\n");
        assertThat(refusal("")).contains("01c.csv:2: it repeats the key 2 of 01b.csv:2");
        save("1c.csv", "id\n3\n");
        assertThat(refusal("")).contains("01c.csv lacks columns", ": n");
    }

    @Test
    void eachKindOfBadRowIsCountedAndPlaced() throws IOException {
        save("1.csv", "id,n\n1,1\n1,2\n,3\n4,x\n5\nid,n\n1.23457E+11,6\n");
        assertThat(refusal("column_types: {id: bigint, n: int}"))
                .contains(
                        "nothing of it is applied: it has 4 rows that cannot be read; it has 1 row without a key; it has 1 row with a key that another row has",
                        "01.csv:3: it repeats the key 1 of 01.csv:2",
                        "01.csv:4: the key column id is NULL",
                        "01.csv:5: column n: \"x\" is not a value of type integer",
                        "01.csv:6: it has 1 cells",
                        "01.csv:7: it repeats the header",
                        "01.csv:8: column id: a spreadsheet has rounded");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | 180 |                                      |
            200 | 179 |                                      | would delete 21 of 200 keys, and max_deletes (10%) allows 20
            11  | 1   |                                      |
            12  | 1   |                                      | would delete 11 of 12 keys, and max_deletes (10%) allows 10
            200 | 100 | max_deletes: 50%                     |
            200 | 169 | max_deletes: 30                      | max_deletes (30) allows 30
            200 | 1   | hard_deletes: ignore                 |
            200 | 1   | hard_deletes: invalidate             | would delete 199
            3   | 0   | hard_deletes: ignore                 | it is empty, and the last one had 3 rows
            """)
    void deletesAreLimitedWhereTheyTakeEffect(int before, int after, String settings, String refusal)
            throws IOException {
        save("1.csv", ids(0, before));
        save("2.csv", ids(0, after));
        Ran ran = build(Objects.toString(settings, ""));
        assertThat(ran.status()).as(ran.err()).isEqualTo(refusal == null ? 0 : 1);
        assertThat(ran.err()).contains(refusal == null ? before - after + " deleted" : refusal);
    }

    @Test
    void aHeaderOfNothingButOddSpacesIsRefused() throws IOException {
        save("1.csv", "\u3000\n1\n");

        assertThat(build("").err()).contains("its header has a column with no name");
    }

    @Test
    void acceptLetsOneExtractThrough() throws IOException {
        save("1.csv", ids(0, 40));
        save("2.csv", ids(0, 20));
        assertThat(rows("", "id", "--accept")).hasSize(60);
        save("3.csv", "id\n0\n");
        assertThat(build("", "--accept").err())
                .contains("00:00:03Z is refused", "lacks the column n", "would delete 19");
    }

    @Test
    void aRenamedColumnIsRefusedUntilTheConfigSaysSo() throws IOException {
        save("1.csv", "id,nm\n1,a\n2,b\n");
        save("2.csv", "id,name\n1,a\n2,c\n");
        assertThat(refusal("")).contains("lacks the column nm", "renamed_cols: {nm: name}");
        assertThat(rows("renamed_cols: {nm: name}", "id name")).containsExactly("1 a", "2 b", "2 c");
    }

    @Test
    void anOmittedColumnIsNeitherComparedNorLetInUnderAnotherName() throws IOException {
        save("1.csv", "id,ssn\n1,hush\n");
        save("2.csv", "id,ssn\n1,hush2\n");
        assertThat(build("omit_cols: ssn").err()).contains("t: 1 record (").doesNotContain("warning");
        save("3.csv", "id,tax_id\n1,hush2\n");
        Ran ran = build("omit_cols: ssn", "--accept");
        assertThat(ran.err()).contains("the omitted column ssn has gone");
        assertThat(ran.out()).doesNotContain("hush");
    }

    @Test
    void aComputedOrHashedKeyIsComparedAndDeletedAsItIsStored() throws IOException {
        String settings =
                "unique_key: k, sql: 'select lower(email) as k, n from source', hash_cols: k, hash_key: 0123456789abcdef";
        save("1.csv", "email,n\nA@x,1\nb@x,1\n");
        save("2.csv", "email,n\na@X,2\n");
        assertThat(rows(settings, "n operation valid_from")).containsExactly("1 R 1", "1 R 1", "1 D 2", "2 U 2");
        save("3.csv", "email,n\na@X,2\nA@X,3\n");
        assertThat(refusal(settings)).contains("03.csv:3: it repeats the key").doesNotContainIgnoringCase("a@x");
    }

    @Test
    void aRowThatSqlLeavesOutMayLackItsKeyOrShareIt() throws IOException {
        save("1.csv", "id,n\n1,old\n1,a\n1,old\n2,old\n,old\n");
        save("2.csv", "id,n\n1,old\n1,old\n2,b\n");
        assertThat(rows("sql: \"select * from source where n <> 'old'\"", "id n operation"))
                .containsExactly("1 a R", "1 a D", "2 b U");
    }

    @Test
    void aSettingThatNamesNoColumnIsAConfigError() throws IOException {
        save("1.csv", "id,name\n1,a\n");
        for (String settings : List.of("unique_key: idd", "check_cols: nmae", "omit_cols: nmae")) {
            Ran ran = build(settings);
            assertThat(ran.status()).as(ran.err()).isEqualTo(2);
            assertThat(ran.err()).contains("Did you mean", "annals.yml:2");
        }
    }

    @Test
    void aFileThatIsCutOffOrOfAnotherKindIsNamed() throws IOException {
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(whole)) {
            out.write(ids(0, 5000).getBytes(UTF_8));
        }
        Files.write(file("1.csv.gz"), Arrays.copyOf(whole.toByteArray(), whole.size() - 9));
        assertThat(refusal("")).contains("01.csv.gz: it is cut off");
        Files.delete(file("1.csv.gz"));
        save("1.json", "[{\"id\": 1}]");
        assertThat(refusal("")).contains("01.json:1", "one JSON object on each line");
        save("1.json", "{\"id\": 1}\n{\"id\": 2");
        assertThat(refusal("")).contains("01.json:2: not valid JSON: it is cut off");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            v-2026-03-01.csv,                     2026-02-28T23:00:00Z
            v2_20260301.csv.gz,                   2026-02-28T23:00:00Z
            2026_03_01_083015.csv,                2026-03-01T07:30:15Z
            v-2026-03-01T08:30Z.csv,              2026-03-01T08:30:00Z
            job-20269999-2026.03.01 08.30.csv,    2026-03-01T07:30:00Z
            dt=2026-03-01/part-00001.parquet,     2026-02-28T23:00:00Z
            2026/03/01/v.csv,                     2026-02-28T23:00:00Z
            """)
    void aNameTellsItsTime(String name, Instant time) {
        Path given = Path.of("since-2020-01-01");
        assertThat(NameTimes.of(given.resolve(name), given, ZoneId.of("Europe/Berlin")))
                .isEqualTo(time);
    }

    @ParameterizedTest
    @CsvSource({"v.csv, no date", "v-01-03-2026.csv, no date", "2026-03-01_to_2026-03-08.csv, several dates"})
    void aNameThatDoesNotIsRefused(String name, String cause) {
        assertThatThrownBy(() -> NameTimes.of(Path.of(name), Path.of(name), ZoneOffset.UTC))
                .hasMessageContaining(cause);
    }
}
