package io.annals.schema.topic;

import io.annals.schema.Action;
import io.annals.schema.TableRow;
import org.jspecify.annotations.Nullable;

/**
 * A record of the history topic.
 *
 * @param row null for a withdrawal and for a marker
 * @param echo whether it only repeats a record of another partition
 */
public record HistoryRecord(
        String versionId,
        Action action,
        @Nullable TableRow row,
        @Nullable Marker marker,
        boolean echo,
        boolean endsChange) {}
