package io.annals.engine.amend.read;

import static java.util.Objects.requireNonNull;

import io.annals.base.ParallelWork;
import io.annals.deployment.HistoryTopicReader;
import io.annals.history.model.Key;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import io.annals.schema.topic.EncodedRow;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Reads a history topic, and sorts each version's records under its key. */
public final class HistoryScan {
    private record Ranked(HistoryTopicReader.Read read, RecordRank rank) {}

    private final HistoryTopicReader reader;
    private final KeySorter sorter;
    private final KeyEntries.Part part;
    private final Set<TableLayout> layouts = new HashSet<>();
    private final Map<Integer, Long> nextInput = new ConcurrentHashMap<>();
    private long records;

    HistoryScan(HistoryTopicReader reader, KeySorter sorter, KeyEntries.Part part) {
        this.reader = reader;
        this.sorter = sorter;
        this.part = part;
    }

    public void catchUp() {
        catchUp(read -> {});
    }

    /** Also hands on each record, in order, whichever keys the sorter keeps. */
    void catchUp(Consumer<HistoryTopicReader.Read> each) {
        try (ParallelWork<Ranked, Boolean> work =
                new ParallelWork<>("rows", ParallelWork.THREADS, this::sort, done -> {})) {
            reader.catchUp(read -> {
                each.accept(read);
                EncodedRow row = read.record().row();
                RecordRank rank = read.record().echo() ? RecordRank.ECHO : new RecordRank(read.epoch(), ++records);
                if (row == null) {
                    sorter.withdrawals(part).add(read.record().versionId(), read.partition(), rank);
                } else {
                    layouts.add(row.table());
                    work.add(new Ranked(read, rank), row.size());
                }
            });
            work.finish();
        }
    }

    private boolean sort(List<Ranked> some) {
        for (Ranked each : some) {
            HistoryTopicReader.Read read = each.read;
            if (sorter.keepsAll()
                    || sorter.keeps(Key.of(
                            requireNonNull(read.row(EncodedRow::decodeKey)).row()))) {
                TableRow row = requireNonNull(read.row(EncodedRow::decode));
                sorter.putRow(part, row, read.partition(), each.rank);
                if (row.meta(MetaColumn.KAFKA_PARTITION) instanceof Long source
                        && row.meta(MetaColumn.KAFKA_OFFSET) instanceof Long offset) {
                    nextInput.merge(source.intValue(), offset + 1, Math::max);
                }
            }
        }
        return true;
    }

    /** The partitions that have records of one of the key's versions. A record that replaces those must go to each. */
    public BitSet homes(KeyData data, String id) {
        BitSet homes = sorter.withdrawals(part).of(id).homes();
        homes.or(data.homes().getOrDefault(id, homes));
        return homes;
    }

    Set<TableLayout> layouts() {
        return layouts;
    }

    public HistoryTopicReader reader() {
        return reader;
    }

    /** The change topic's offsets after the last changes that have rows. */
    Map<Integer, Long> nextInput() {
        return nextInput;
    }
}
