package io.annals.input.extract;

import static java.util.Objects.requireNonNull;

import io.annals.base.Terminal;
import io.annals.input.debezium.ChangeRecord;
import io.annals.input.debezium.ExtractRecords;
import io.annals.schema.Times;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The changes that turn the last extract into the next. They wait on disk until it is closed. */
public final class Difference implements Closeable {
    /** It is printed as JSON under the names of its components. */
    public record Counts(Instant at, long rows, long inserted, long updated, long deleted, long unchanged) {
        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT,
                    "the extract of %s has %s: %,d new, %,d changed, %,d unchanged. %,d deleted",
                    Times.iso(at),
                    Terminal.count(rows, "row"),
                    inserted,
                    updated,
                    unchanged,
                    deleted);
        }
    }

    final Buckets inserts;
    final Buckets updates;
    final Buckets deletes;

    private final ExtractRecords records;
    private @Nullable Extract extract;
    private boolean isSnapshot;

    Difference(Path folder, ExtractRecords records) {
        this.records = records;
        inserts = new Buckets(folder);
        updates = new Buckets(folder);
        deletes = new Buckets(folder);
    }

    /** @param isFirst whether the history has had no row before, so that these are the reads of a snapshot */
    void complete(Extract whole, boolean isFirst) {
        extract = whole;
        isSnapshot = isFirst;
    }

    public Extract extract() {
        return requireNonNull(extract);
    }

    public Counts counts() {
        long rows = extract().digest().rows();
        return new Counts(
                extract().at(),
                rows,
                inserts.size(),
                updates.size(),
                deletes.size(),
                rows - inserts.size() - updates.size());
    }

    public long size() {
        return inserts.size() + updates.size() + deletes.size();
    }

    /** About how many bytes their keys and rows take. */
    public long bytes() {
        return inserts.bytes() + updates.bytes() + deletes.bytes();
    }

    public void forEach(Consumer<ChangeRecord> each) {
        forEachRow((record, number) -> each.accept(record));
        forEachDelete(each);
    }

    /** Hands on the new and the changed rows, each with its number. */
    void forEachRow(ObjLongConsumer<ChangeRecord> each) {
        inserts.forEach(entry -> each.accept(change(isSnapshot ? "r" : "c", entry), entry.number()));
        updates.forEach(entry -> each.accept(change("u", entry), entry.number()));
    }

    void forEachDelete(Consumer<ChangeRecord> each) {
        deletes.forEach(entry -> each.accept(records.delete(entry.key())));
    }

    private ChangeRecord change(String op, Buckets.Entry entry) {
        return records.change(op, entry.key(), entry.hash(), entry.row().cells());
    }

    @Override
    public void close() throws IOException {
        IOUtils.close(inserts, updates, deletes);
    }
}
