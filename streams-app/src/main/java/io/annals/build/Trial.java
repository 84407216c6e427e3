package io.annals.build;

import io.annals.config.HistoryConfig;
import io.annals.debezium.ChangeRecord;
import io.annals.debezium.Formats;
import io.annals.history.Counts;
import io.annals.report.Messages;
import io.annals.schema.TableRow;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What a history would make of some records.
 *
 * @param reasons those of the dead letters, each once
 */
public record Trial(List<TableRow> rows, Counts counts, Set<String> reasons) {
    /** Throws what would stop the history. Each key's records must be in order, and truncates only of one partition. */
    public static Trial of(
            HistoryConfig history, int maxRecordBytes, Formats formats, List<ChangeRecord> records, Messages messages) {
        List<TableRow> rows = new ArrayList<>();
        Set<String> reasons = new LinkedHashSet<>();
        MemoryHistory memory = new MemoryHistory(history, maxRecordBytes, formats, rows::add, messages);
        records.forEach(
                record -> Optional.ofNullable(memory.accept(record).reason()).ifPresent(reasons::add));
        memory.finish();
        return new Trial(rows, memory.counts(), reasons);
    }

    /** The last rows, as a table. */
    public String preview(int most) {
        StringWriter text = new StringWriter();
        Output grid = new GridOutput(new PrintWriter(text), false);
        rows.subList(Math.max(0, rows.size() - most), rows.size()).forEach(row -> grid.add("", row));
        grid.finish();
        return text.toString();
    }
}
