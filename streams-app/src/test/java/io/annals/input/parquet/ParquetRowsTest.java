package io.annals.input.parquet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.annals.base.Problem;
import io.annals.input.rows.RowSource;
import io.annals.postgres.Sql;
import io.annals.schema.Interval;
import io.annals.testing.TypedRows;
import io.annals.testing.TypedRows.Sample;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.GroupWriter;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetRowsTest {
    private static final String NUMBERS = "SELECT i, 'name ' || i % 7 AS name FROM range(5000) t(i)";

    @TempDir
    Path folder;

    private Path export(String query, String options) throws SQLException {
        Path file = folder.resolve("t.parquet");
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:")) {
            Sql.execute(duck, "COPY (" + query + ") TO '" + file + "' (FORMAT parquet, " + options + ")");
        }
        return file;
    }

    private static List<List<String>> cells(Path file) throws IOException {
        return TypedRows.cells(ParquetRows.open("t.parquet", file));
    }

    private static void assertRefused(Path file, String message) {
        assertThatThrownBy(() -> cells(file))
                .isInstanceOf(Problem.class)
                .hasMessageStartingWith("t.parquet " + message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"V1", "V2"})
    void eachLogicalTypeIsReadExactly(String version) throws Exception {
        UUID id = UUID.randomUUID();
        List<Sample> samples = List.of(
                new Sample("true", "boolean", true),
                new Sample("(-128)::tinyint", "smallint", -128L),
                new Sample("255::utinyint", "smallint", 255L),
                new Sample("65535::usmallint", "integer", 65_535L),
                new Sample("-7", "integer", -7L),
                new Sample("4294967295::uinteger", "bigint", 4_294_967_295L),
                new Sample("9007199254740993", "bigint", 9_007_199_254_740_993L),
                new Sample("18446744073709551615::ubigint", "numeric(20,0)", new BigDecimal("18446744073709551615")),
                new Sample("-1.5::decimal(9,2)", "numeric(9,2)", new BigDecimal("-1.50")),
                new Sample("1234567890123456.78", "numeric(18,2)", new BigDecimal("1234567890123456.78")),
                new Sample("-12345678901234567890.123", "numeric(23,3)", new BigDecimal("-12345678901234567890.123")),
                new Sample("0.1::float", "real", 0.1f),
                new Sample("'-inf'::double", "double precision", Double.NEGATIVE_INFINITY),
                new Sample("'é😀\\N' || chr(9) || chr(10)", "text", "é😀\\N\t\n"),
                new Sample("'ok'::enum('ok')", "text", "ok"),
                new Sample("'{\"b\":  1.10}'::json", "json", "{\"b\":  1.10}"),
                new Sample("'" + id + "'::uuid", "uuid", id),
                new Sample("'\\x00\\xff'::blob", "bytea", new byte[] {0, -1}),
                new Sample("date '0044-03-15 (BC)'", "date", LocalDate.of(-43, 3, 15)),
                new Sample("date 'infinity'", "date", LocalDate.MAX),
                new Sample("time '01:02:03.000004'", "time", LocalTime.of(1, 2, 3, 4000)),
                new Sample("timetz '01:02:03+00'", "timetz", OffsetTime.parse("01:02:03Z")),
                new Sample(
                        "timestamp_ms '2026-03-29 02:30:00.123'",
                        "timestamp",
                        LocalDateTime.parse("2026-03-29T02:30:00.123")),
                new Sample(
                        "timestamp_ns '1969-12-31 23:59:59.999999999'",
                        "timestamp",
                        LocalDateTime.parse("1969-12-31T23:59:59.999999")),
                new Sample("timestamp '-infinity'", "timestamp", LocalDateTime.MIN),
                new Sample(
                        "timestamptz '2026-01-01 02:00:00.000001+02'",
                        "timestamptz",
                        Instant.parse("2026-01-01T00:00:00.000001Z")),
                new Sample("interval '14 months 2 days 3.5 seconds'", "interval", new Interval(14, 2, 3_500_000)),
                new Sample("['a,\"b', NULL, 'NULL', '']", "text[]", Arrays.asList("a,\"b", null, "NULL", "")),
                new Sample("[]::int[]", "integer[]", List.of()),
                new Sample("[[1], [], NULL]", "jsonb", "[[1],[],null]"),
                new Sample("[{b: 1.50, a: date '2026-01-02'}]", "jsonb", "[{\"a\":\"2026-01-02\",\"b\":1.50}]"),
                new Sample("map {2: ['x'], 1: NULL}", "jsonb", "{\"1\":null,\"2\":[\"x\"]}"));

        Path file = export(TypedRows.withNulls(samples), "PARQUET_VERSION " + version);

        TypedRows.assertHolds(ParquetRows.open("t.parquet", file), samples);
    }

    @ParameterizedTest
    @ValueSource(strings = {"uncompressed", "snappy", "gzip", "zstd", "lz4_raw"})
    void everyRowGroupIsReadWithEachCodecAndCanBeReadAgain(String codec) throws Exception {
        RowSource rows = ParquetRows.open("t.parquet", export(NUMBERS, "ROW_GROUP_SIZE 2048, COMPRESSION " + codec));

        List<List<String>> expected = IntStream.range(0, 5000)
                .mapToObj(i -> List.of("" + i, "name " + i % 7))
                .toList();
        assertThat(TypedRows.cells(rows)).isEqualTo(expected);
        assertThat(TypedRows.cells(rows)).isEqualTo(expected);
        assertThat(rows.place(7)).isEqualTo("t.parquet, row 7");
    }

    @Test
    void aFileThatCannotBeReadIsNamedWithTheCause() throws Exception {
        assertRefused(export(NUMBERS, "COMPRESSION brotli"), "is compressed with BROTLI");
        Path file = export(NUMBERS, "COMPRESSION snappy");
        byte[] whole = Files.readAllBytes(file);
        assertRefused(Files.write(file, Arrays.copyOf(whole, whole.length - 1)), "is cut off");
        assertRefused(Files.writeString(file, "id,name\n1,a\n"), "is not a Parquet file");
        assertRefused(Files.writeString(file, ""), "is not a Parquet file: it is empty");
        assertRefused(Files.writeString(file, "PARE and secrets PARE"), "is encrypted");
        Arrays.fill(whole, 4, 40, (byte) -1);
        assertRefused(Files.write(file, whole), "is corrupt");
    }

    @ParameterizedTest
    @ValueSource(strings = {"huge-page", "long-value"})
    void aLengthThatRunsPastItsPlaceIsRefusedBeforeMemoryIsTaken(String name) throws Exception {
        Path file = Files.copy(Path.of("src/test/resources/fuzz", name + ".parquet"), folder.resolve("t.parquet"));

        assertRefused(file, "is corrupt");
    }

    @Test
    void theFormsOfOlderWritersAreRead() throws Exception {
        Path file = write("""
                required int96 spark; required fixed_len_byte_array(2) half (FLOAT16); required binary amount (DECIMAL(5,2));
                required int32 clock (TIME(MILLIS,false)); optional int32 nothing (UNKNOWN); repeated int32 bare;
                required group two (LIST) { repeated int32 element; }
                required group structs (LIST) { repeated group array { required int32 n; } }""", row -> {
            row.append("spark", new NanoTime(2_440_589, 1_999))
                    .append("half", Binary.fromConstantByteArray(new byte[] {0x55, (byte) 0xb5}))
                    .append("amount", Binary.fromConstantByteArray(new byte[] {-1}))
                    .append("clock", 1_500)
                    .append("bare", 1)
                    .append("bare", 2);
            row.addGroup("two").append("element", 3);
            row.addGroup("structs").addGroup("array").append("n", 4);
        });

        assertThat(ParquetRows.open("t.parquet", file).columns())
                .extracting(column -> column.type().toString())
                .containsExactly(
                        "timestamptz", "real", "numeric(5,2)", "time", "unknown", "integer[]", "integer[]", "jsonb");
        assertThat(cells(file))
                .containsExactly(Arrays.asList(
                        "1970-01-02 00:00:00.000001+00",
                        "-0.33325195",
                        "-0.01",
                        "00:00:01.5",
                        null,
                        "{1,2}",
                        "{3}",
                        "[{\"n\":4}]"));
    }

    @Test
    void aChangedByteFailsThePagesChecksum() throws Exception {
        Path file = write("required binary amount (STRING);", row -> row.append("amount", "1000"));
        assertThat(cells(file)).containsExactly(List.of("1000"));

        Files.writeString(file, Files.readString(file, ISO_8859_1).replace("1000", "9000"), ISO_8859_1);

        assertRefused(file, "is corrupt: could not verify page integrity");
    }

    @Test
    void textThatIsNotUtf8IsABadRow() throws Exception {
        Path file = write(
                "required binary name (STRING);",
                row -> row.append("name", Binary.fromConstantByteArray(new byte[] {-23})));

        assertThatThrownBy(() -> cells(file)).hasMessage("t.parquet, row 1: name: the text is not UTF-8");
    }

    /** Writes one row as DuckDB cannot: with any schema, page checksums and Hadoop's form of LZ4. */
    private Path write(String fields, Consumer<Group> fill) throws IOException {
        Path file = folder.resolve("t.parquet");
        MessageType schema = MessageTypeParser.parseMessageType("message t {" + fields + "}");
        ParquetProperties settings = ParquetProperties.builder()
                .withDictionaryEncoding(false)
                .withPageWriteChecksumEnabled(true)
                .build();
        Group row = new SimpleGroup(schema);
        fill.accept(row);
        try (ParquetFileWriter writer = new ParquetFileWriter(
                        new LocalOutputFile(file),
                        schema,
                        ParquetFileWriter.Mode.OVERWRITE,
                        1 << 20,
                        0,
                        null,
                        settings);
                ColumnChunkPageWriteStore pages =
                        new ColumnChunkPageWriteStore(new HadoopLz4(), schema, settings.getAllocator(), 64, true)) {
            ColumnWriteStore columns = settings.newColumnWriteStore(schema, pages);
            RecordConsumer records = new ColumnIOFactory().getColumnIO(schema).getRecordWriter(columns);
            new GroupWriter(records, schema).write(row);
            records.flush();
            columns.flush();
            writer.start();
            writer.startBlock(1);
            pages.flushToFileWriter(writer);
            writer.endBlock();
            writer.end(Map.of());
        }
        return file;
    }

    private static final class HadoopLz4 implements CompressionCodecFactory.BytesInputCompressor {
        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            byte[] plain = page.toInputStream().readAllBytes();
            byte[] block = LZ4Factory.safeInstance().fastCompressor().compress(plain);
            return BytesInput.from(ByteBuffer.allocate(8 + block.length)
                    .putInt(plain.length)
                    .putInt(block.length)
                    .put(block)
                    .array());
        }

        @Override
        public CompressionCodecName getCodecName() {
            return CompressionCodecName.LZ4;
        }

        @Override
        public void release() {}
    }
}
