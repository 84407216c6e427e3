package io.annals.inspect.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.annals.base.Terminal;
import io.annals.config.HistoryConfig;
import io.annals.deployment.Services;
import io.annals.history.model.Erasures;
import io.annals.history.model.Key;
import io.annals.history.model.Settings;
import io.annals.kafka.Topic;
import io.annals.schema.RawJson;
import io.annals.schema.Row;
import io.annals.schema.table.MetaColumn;
import io.annals.schema.table.TableLayout;
import io.annals.schema.table.TableRow;
import io.annals.source.jdbc.SnapshotSource;
import io.annals.state.Scratch;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Compares a history's current rows with the live source. A key that differs is only a suspect, since its change may be
 * on its way. It is a mismatch once the history has caught up, and the next pass finds neither side changed.
 */
record SourceCheck(
        Services services,
        HistoryConfig history,
        Scratch scratch,
        Findings findings,
        SnapshotSource source,
        ColumnPairing pairing,
        TableLayout layout,
        Scope scope) {
    static final String KEPT_CHANGING = "keys_that_kept_changing";
    static final String ERASED = "erased_keys_that_the_source_still_has";
    static final String REFUSED = "source_rows_that_fail_sql_or_tests";
    private static final int PASSES = 4;

    /**
     * One key, as the source and the history's table have it.
     *
     * @param at the source's time just before its rows were read
     * @param cells the source's row as text; null if it has none
     * @param last the key's last version; null if it has none
     */
    record KeyRows(
            Key key,
            Instant at,
            @Nullable List<@Nullable String> cells,
            @Nullable TableRow last) {
        @Nullable
        Row live() {
            return last != null && Objects.equals(last.meta(MetaColumn.IS_CURRENT), true) ? last.row() : null;
        }
    }

    interface Wait {
        /** Returns once the table should have the changes that the source had made by then. */
        void until(Instant sourceTime) throws SQLException;
    }

    void run(Topic output, Wait wait, Consumer<KeyRows> mismatches) throws SQLException {
        Erasures erasures = services.control().erasures(history.id());
        long suspects = new Pass(0, erasures, mismatches).run(output);
        for (int number = 1; suspects > 0 && number < PASSES; number++) {
            services.messages()
                    .say("the source differs in " + Terminal.count(suspects, "key")
                            + ". Changes may be on their way, so it will look again");
            wait.until(source.now());
            suspects = new Pass(number, erasures, mismatches).run(output);
        }
        if (suspects > 0) {
            findings.count(KEPT_CHANGING, suspects);
        }
    }

    /** One read of both sides. The first compares every key, and each later one the suspects of the one before. */
    private final class Pass {
        private final int number;
        private final Erasures erasures;
        private final Consumer<KeyRows> mismatches;
        private long suspects;

        Pass(int number, Erasures erasures, Consumer<KeyRows> mismatches) {
            this.number = number;
            this.erasures = erasures;
            this.mismatches = mismatches;
        }

        /** Returns how many suspects are left for the next pass. */
        long run(Topic output) throws SQLException {
            try (TableSnapshot table = new TableSnapshot(services, history.table(), output)) {
                table.lastRows(layout, scope.inTable(), this::storeLastRow);
            }
            Instant at = source.now();
            source.read(
                    pairing.columnsToRead(),
                    scope.inSource(),
                    cells -> {
                        services.shutdown().throwIfRequested();
                        findings.count("source_rows", number == 0 ? 1 : 0);
                        Row row = pairing.liveRow(cells);
                        Key key = row == null ? null : Key.of(row);
                        if (key != null && isCompared(key)) {
                            byte[] last = scratch.get(Scratch.Space.LAST_ROWS, bytes(key));
                            compare(new KeyRows(key, at, cells, last == null ? null : parseLastRow(last)), row);
                        }
                    },
                    this::passOver);
            // The keys that are left have no live row in the source.
            try (Scratch.Cursor rest = scratch.scan(Scratch.Space.LAST_ROWS, new byte[0])) {
                while (rest.hasNext()) {
                    Key key = new Key(new String(rest.name(), UTF_8));
                    compare(new KeyRows(key, at, null, parseLastRow(rest.take())), null);
                }
            }
            return suspects;
        }

        /** Such a row is a dead letter, and its key rightly stays as it was. */
        private void passOver(List<@Nullable String> refused) {
            findings.count(REFUSED, number == 0 ? 1 : 0);
            Row row = pairing.liveRow(refused);
            if (row != null) {
                scratch.put(Scratch.Space.LAST_ROWS, bytes(Key.of(row)), null);
            }
        }

        private void storeLastRow(List<@Nullable String> cells) {
            services.shutdown().throwIfRequested();
            Key key = Key.of(CellValues.row(layout.layout(), cells));
            if (isCompared(key)) {
                scratch.put(
                        Scratch.Space.LAST_ROWS, bytes(key), RawJson.text(cells).getBytes(UTF_8));
            }
        }

        private boolean isCompared(Key key) {
            return number == 0 || earlierDigest(key) != null;
        }

        /** The digest of both sides, if the pass before found the key suspect. */
        private byte @Nullable [] earlierDigest(Key key) {
            return number == 0 ? null : scratch.get(Scratch.Space.SUSPECTS, suspectId(key, number - 1));
        }

        private void compare(KeyRows rows, @Nullable Row inSource) {
            scratch.put(Scratch.Space.LAST_ROWS, bytes(rows.key), null);
            Row live = rows.live();
            boolean agree = inSource == null
                    ? live == null || history.rules().hardDeletes() == Settings.HardDeletes.IGNORE
                    : live != null && pairing.differences(inSource, live).isEmpty();
            if (agree) {
                return;
            }
            if (rows.last == null && erasures.of(rows.key).isPresent()) {
                findings.count(ERASED, 1);
                return;
            }
            byte[] digest = DigestUtils.sha256((rows.cells == null ? "" : RawJson.text(rows.cells))
                    + (rows.last == null ? "" : rows.last.meta(MetaColumn.VERSION_ID))
                    + (live == null));
            if (Arrays.equals(digest, earlierDigest(rows.key))) {
                mismatches.accept(rows);
            } else {
                suspects++;
                scratch.put(Scratch.Space.SUSPECTS, suspectId(rows.key, number), digest);
            }
        }
    }

    private TableRow parseLastRow(byte[] stored) {
        List<@Nullable String> cells = new ArrayList<>();
        ((List<?>) requireNonNull(RawJson.parse(new String(stored, UTF_8)))).forEach(cell -> cells.add((String) cell));
        return new TableRow(layout, CellValues.row(layout.layout(), cells));
    }

    private static byte[] suspectId(Key key, int pass) {
        return ArrayUtils.addFirst(bytes(key), (byte) pass);
    }

    private static byte[] bytes(Key key) {
        return key.text().getBytes(UTF_8);
    }
}
