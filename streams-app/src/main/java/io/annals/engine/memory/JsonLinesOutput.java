package io.annals.engine.memory;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import io.annals.base.ParallelWork;
import io.annals.schema.Layout;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.table.TableRow;
import java.io.CharArrayWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Prints the rows as they come, so that only the open versions are ever held. They are spelt on all cores. */
final class JsonLinesOutput implements Output {
    private record Line(String history, Row row) {}

    private static final int LINE_CHARS = 1 << 10;

    private final boolean namesHistory;
    private final Map<Layout, List<SerializedString>> names = new ConcurrentHashMap<>();
    private final ParallelWork<Line, char[]> lines;

    JsonLinesOutput(PrintWriter out, boolean namesHistory) {
        this.namesHistory = namesHistory;
        lines = new ParallelWork<>("printer", ParallelWork.THREADS, this::spell, out::write);
    }

    @Override
    public void add(String history, TableRow version) {
        lines.add(new Line(history, version.row()), LINE_CHARS);
    }

    private char[] spell(List<Line> some) {
        CharArrayWriter text = new CharArrayWriter(LINE_CHARS / 2 * some.size());
        try (JsonGenerator json = RawJson.FACTORY.createGenerator(text).setRootValueSeparator(null)) {
            for (Line line : some) {
                spell(line, json);
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return text.toCharArray();
    }

    private void spell(Line line, JsonGenerator json) throws IOException {
        List<SerializedString> fields = names.computeIfAbsent(
                line.row.layout(),
                layout -> layout.names().stream().map(SerializedString::new).toList());
        json.writeStartObject();
        if (namesHistory) {
            json.writeStringField("_history", line.history);
        }
        for (int i = 0; i < line.row.size(); i++) {
            json.writeFieldName(fields.get(i));
            RawJson.write(json, line.row.value(i));
        }
        json.writeEndObject();
        json.writeRaw('\n');
    }

    @Override
    public void finish() {
        lines.finish();
    }

    @Override
    public void close() {
        lines.close();
    }
}
