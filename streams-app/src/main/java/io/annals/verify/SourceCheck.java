package io.annals.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.annals.amend.Site;
import io.annals.config.HistoryConfig;
import io.annals.history.Key;
import io.annals.history.Settings;
import io.annals.kafka.Topic;
import io.annals.postgres.TableName;
import io.annals.schema.MetaColumn;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.TableLayout;
import io.annals.schema.TableRow;
import io.annals.state.Scratch;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import javax.sql.DataSource;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Compares a history's current rows with the live source. A key that differs is only a suspect, since its change may be
 * on its way. It is a fault once the history has caught up with the look that found it, and neither side has changed.
 */
final class SourceCheck {
    private static final int LOOKS = 4;

    private final Site site;
    private final HistoryConfig history;
    private final Scratch scratch;
    private final Findings findings;
    private final Source source;
    private final TableName sourceTable;
    private final Pairing pairing;
    private final TableLayout layout;

    private int look;
    private long suspects;
    private @Nullable String behind;

    SourceCheck(
            Site site,
            HistoryConfig history,
            Scratch scratch,
            Findings findings,
            Source source,
            TableName sourceTable,
            List<Source.SourceColumn> columns,
            TableLayout layout) {
        this.site = site;
        this.history = history;
        this.scratch = scratch;
        this.findings = findings;
        this.source = source;
        this.sourceTable = sourceTable;
        this.layout = layout;
        pairing = new Pairing(history, sourceTable, columns, layout.layout(), findings);
    }

    void run(DataSource database, TableName table, Topic output, Settling settling) throws SQLException {
        for (look = 0; look < LOOKS; look++) {
            suspects = 0;
            try (TableSnapshot snapshot = new TableSnapshot(database, table, output)) {
                snapshot.lastRows(layout, this::remember);
            }
            compare();
            if (suspects == 0) {
                return;
            }
            if (look + 1 < LOOKS) {
                site.messages()
                        .say(String.format(
                                Locale.ROOT,
                                "%,d keys differ from the source. Their changes may be on their way, so it will look again",
                                suspects));
                behind = settling.await(source.now(), database, table);
            }
        }
        findings.count("keys_that_kept_changing", suspects);
    }

    private void remember(List<@Nullable String> cells) {
        site.shutdown().throwIfRequested();
        byte[] key = name(Cells.row(layout.layout(), cells));
        if (isLookedAt(key)) {
            scratch.put(Scratch.Space.LAST_ROWS, key, RawJson.text(cells).getBytes(UTF_8));
        }
    }

    private TableRow recall(byte[] stored) {
        List<@Nullable String> cells = new ArrayList<>();
        ((List<?>) requireNonNull(RawJson.parse(new String(stored, UTF_8)))).forEach(cell -> cells.add((String) cell));
        return new TableRow(layout, Cells.row(layout.layout(), cells));
    }

    private static byte[] name(Row row) {
        return Key.of(row).text().getBytes(UTF_8);
    }

    private byte @Nullable [] suspicion(byte[] key) {
        return look == 0 ? null : scratch.get(Scratch.Space.SUSPECTS, ArrayUtils.addFirst(key, (byte) (look - 1)));
    }

    private boolean isLookedAt(byte[] key) {
        return look == 0 || suspicion(key) != null;
    }

    private void compare() throws SQLException {
        source.read(sourceTable, pairing.columns(), cells -> {
            site.shutdown().throwIfRequested();
            findings.count("source_rows", look == 0 ? 1 : 0);
            Row row = pairing.liveRow(cells);
            byte[] key = row == null ? null : name(row);
            if (key != null && isLookedAt(key)) {
                byte[] last = scratch.get(Scratch.Space.LAST_ROWS, key);
                scratch.put(Scratch.Space.LAST_ROWS, key, null);
                judge(key, row, RawJson.text(cells), last == null ? null : recall(last));
            }
        });
        try (Scratch.Cursor rest = scratch.scan(Scratch.Space.LAST_ROWS, new byte[0])) {
            while (rest.hasNext()) {
                byte[] key = rest.name();
                judge(key, null, "", recall(rest.take()));
                scratch.put(Scratch.Space.LAST_ROWS, key, null);
            }
        }
    }

    private void judge(byte[] key, @Nullable Row row, String cells, @Nullable TableRow last) {
        Row live = last != null && Objects.equals(last.meta(MetaColumn.IS_CURRENT), true) ? last.row() : null;
        List<String> columns = row == null || live == null ? List.of() : pairing.differences(row, live);
        if (row == null
                ? live == null || history.rules().hardDeletes() == Settings.HardDeletes.IGNORE
                : live != null && columns.isEmpty()) {
            return;
        }
        byte[] state =
                DigestUtils.sha256(cells + (last == null ? "" : last.meta(MetaColumn.VERSION_ID)) + (live == null));
        if (!Arrays.equals(state, suspicion(key))) {
            suspects++;
            scratch.put(Scratch.Space.SUSPECTS, ArrayUtils.addFirst(key, (byte) look), state);
            return;
        }
        Fault fault =
                row == null ? Fault.NOT_IN_SOURCE : live == null ? Fault.NOT_IN_HISTORY : Fault.DIFFERS_FROM_SOURCE;
        String text = new String(key, UTF_8);
        String detail = row == null
                ? "it is current in the history"
                : live != null
                        ? String.join(", ", columns)
                        : last == null ? "it has no version" : "its last version is a delete";
        findings.add(
                fault,
                text,
                detail,
                findings.hasTableOnlyFault(text) ? "the table was edited" : requireNonNullElse(behind, cause(fault)));
    }

    private String cause(Fault fault) {
        if (fault == Fault.NOT_IN_SOURCE && history.rules().onTruncate() == Settings.OnTruncate.IGNORE) {
            return "a truncate, which this history ignores; or " + fault.cause();
        }
        return fault == Fault.DIFFERS_FROM_SOURCE && history.rules().staleUpdatedAt() == Settings.StaleUpdatedAt.IGNORE
                ? "an update with a stale updated_at, which this history ignores; or " + fault.cause()
                : fault.cause();
    }
}
