package io.annals.input.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.annals.base.Problem;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** An open Parquet file, which gives its records with one row group in memory. Any damage is a {@link Problem}. */
final class ParquetFile implements Closeable {
    private static final String MAGIC = "PAR1";
    private static final String ENCRYPTED_MAGIC = "PARE";

    private final String name;
    private final Path file;
    private final ParquetFileReader reader;
    private int nextGroup;
    private long leftInGroup;
    private @Nullable RecordReader<List<?>> records;

    ParquetFile(String name, Path file) throws IOException {
        this.name = name;
        this.file = file;
        long size = Files.size(file);
        checkEnds(file, size);
        ParquetReadOptions options = ParquetReadOptions.builder(new PlainParquetConfiguration())
                .withCodecFactory(new Codecs())
                .usePageChecksumVerification(true)
                .build();
        try {
            reader = ParquetFileReader.open(new LocalInputFile(file), options);
        } catch (IOException | RuntimeException failure) {
            throw corrupt(name, failure);
        }
        try {
            checkFooter(size);
        } catch (RuntimeException failure) {
            reader.close();
            throw failure instanceof Problem problem ? problem : corrupt(name, failure);
        }
    }

    private void checkEnds(Path file, long size) throws IOException {
        String start;
        String end;
        try (InputStream bytes = Files.newInputStream(file)) {
            start = new String(bytes.readNBytes(MAGIC.length()), US_ASCII);
            bytes.skipNBytes(Math.max(0, size - 2L * MAGIC.length()));
            end = new String(bytes.readNBytes(MAGIC.length()), US_ASCII);
        }
        if (start.equals(ENCRYPTED_MAGIC)) {
            throw encrypted();
        }
        if (!start.equals(MAGIC)) {
            throw Problem.stop(
                    name + " is not a Parquet file: " + (size == 0 ? "it is empty" : "it does not start with " + MAGIC)
                            + ". Export it again, or give it the extension of its format");
        }
        if (!end.equals(MAGIC)) {
            throw Problem.stop(name
                    + " is cut off: it lacks the footer of a Parquet file. Wait until it is written, or copy it again");
        }
    }

    private void checkFooter(long size) {
        if (reader.getFileMetaData().getEncryptionType() != FileMetaData.EncryptionType.UNENCRYPTED) {
            throw encrypted();
        }
        for (BlockMetaData group : reader.getRowGroups()) {
            for (ColumnChunkMetaData chunk : group.getColumns()) {
                if (!Codecs.has(chunk.getCodec())) {
                    throw Problem.stop(name + " is compressed with " + chunk.getCodec()
                            + ", which Annals cannot read. Export it with snappy, zstd, gzip or lz4");
                }
                // The library reads as many rows as the group states, and passes over any more.
                boolean repeats = schema().getMaxRepetitionLevel(chunk.getPath().toArray()) > 0;
                if (repeats
                        ? chunk.getValueCount() < group.getRowCount()
                        : chunk.getValueCount() != group.getRowCount()) {
                    throw new IllegalStateException("the footer's counts of rows and values differ");
                }
                if (chunk.getTotalSize() < 0 || chunk.getTotalSize() > size - chunk.getStartingPos()) {
                    throw new IllegalStateException("the footer places a column outside the file");
                }
            }
        }
    }

    MessageType schema() {
        return reader.getFileMetaData().getSchema();
    }

    /** Returns the next record as {@link RawRecords} makes it, or null after the last. */
    @Nullable
    List<?> next() {
        try {
            while (leftInGroup == 0) {
                records = null;
                if (nextGroup == reader.getRowGroups().size()) {
                    return null;
                }
                readGroup(nextGroup++);
            }
            leftInGroup--;
            return requireNonNull(requireNonNull(records).read());
        } catch (IOException | RuntimeException failure) {
            throw corrupt(name, failure);
        }
    }

    /** Not readNextRowGroup, which holds on to the last group meanwhile. */
    private void readGroup(int index) throws IOException {
        leftInGroup = reader.getRowGroups().get(index).getRowCount();
        if (leftInGroup != 0) {
            checkPages(reader.getRowGroups().get(index));
            records = new ColumnIOFactory(reader.getFileMetaData().getCreatedBy())
                    .getColumnIO(schema())
                    .getRecordReader(reader.readRowGroup(index), new RawRecords(schema()));
        }
    }

    /** The library takes as much memory as a page says that it needs, so one damaged number would exhaust the heap. */
    private void checkPages(BlockMetaData group) throws IOException {
        try (SeekableByteChannel channel = Files.newByteChannel(file)) {
            for (ColumnChunkMetaData chunk : group.getColumns()) {
                long next = chunk.getStartingPos();
                for (long values = 0; values < chunk.getValueCount(); ) {
                    BoundedInputStream bytes = BoundedInputStream.builder()
                            .setInputStream(new BufferedInputStream(Channels.newInputStream(channel.position(next))))
                            .get();
                    PageHeader page = Util.readPageHeader(bytes);
                    next += bytes.getCount() + page.getCompressed_page_size();
                    if (next > channel.size() || page.getUncompressed_page_size() > chunk.getTotalUncompressedSize()) {
                        throw new IllegalStateException("a page is larger than its column");
                    }
                    values += page.isSetData_page_header()
                            ? page.getData_page_header().getNum_values()
                            : page.isSetData_page_header_v2()
                                    ? page.getData_page_header_v2().getNum_values()
                                    : 0;
                }
            }
        }
    }

    private Problem encrypted() {
        return Problem.stop(name + " is encrypted, and Annals has no keys. Export it without encryption");
    }

    /** The library's message may quote a value. */
    private static Problem corrupt(String name, Exception failure) {
        String remedy = ". Export or copy it again";
        return Problem.stop(name + " is corrupt: " + StringUtils.abbreviate(Problem.describe(failure), 200) + remedy)
                .summarized(name + " is corrupt" + remedy);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
