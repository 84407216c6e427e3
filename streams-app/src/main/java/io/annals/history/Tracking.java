package io.annals.history;

import io.annals.schema.Layout;
import io.annals.schema.PgText;
import io.annals.schema.Row;
import io.annals.schema.TableFormat;
import io.annals.schema.Times;
import io.annals.schema.Values;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads rows of one layout as the settings say: which columns count, and what the special ones hold. */
public final class Tracking {
    private static final Set<String> SPELLINGS_OF_FALSE = Set.of("0", "f", "false", "n", "no");

    private final ZoneId zone;
    private final BitSet tracked = new BitSet();
    private final int updatedAt;
    private final int softDelete;

    public Tracking(Settings settings, Layout layout) {
        zone = settings.zone();
        if (settings.checkCols() == null) {
            tracked.set(0, layout.columns().size());
        } else {
            places(settings.checkCols(), layout).forEach(tracked::set);
        }
        places(settings.excludeCols(), layout).forEach(tracked::clear);
        updatedAt = place(settings.updatedAt(), layout);
        softDelete = place(settings.softDeleteCol(), layout);
    }

    private static IntStream places(List<String> names, Layout layout) {
        return names.stream().mapToInt(name -> place(name, layout)).filter(place -> place >= 0);
    }

    private static int place(@Nullable String name, Layout layout) {
        return name == null ? -1 : TableFormat.find(name, layout);
    }

    public boolean tracks(int column) {
        return tracked.get(column);
    }

    boolean tracksAny(BitSet columns) {
        return tracked.intersects(columns);
    }

    /** Null also for text that is no time. */
    @Nullable
    Instant updatedAt(Row row) {
        Object value = updatedAt < 0 ? null : row.value(updatedAt);
        try {
            Object moment = value instanceof String text ? Times.parseMoment(text) : value;
            return moment != null && Values.isMoment(moment) ? Times.storable(Times.instant(moment, zone)) : null;
        } catch (DateTimeException noTime) {
            return null;
        }
    }

    boolean hasUnreadableUpdatedAt(Row row) {
        return updatedAt >= 0 && row.value(updatedAt) != null && updatedAt(row) == null;
    }

    public boolean isSoftDeleted(Row row) {
        Object flag = softDelete < 0 ? null : row.value(softDelete);
        return flag != null
                && !Values.same(flag, 0L)
                && !SPELLINGS_OF_FALSE.contains(PgText.of(flag).toLowerCase(Locale.ROOT));
    }
}
