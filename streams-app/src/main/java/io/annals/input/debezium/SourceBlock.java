package io.annals.input.debezium;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonParser;
import io.annals.base.Problem;
import io.annals.history.order.Position;
import io.annals.schema.BadRecord;
import io.annals.schema.Origin;
import io.annals.schema.RawJson;
import io.annals.schema.StorableText;
import io.annals.schema.Times;
import io.annals.schema.connect.FieldOrder;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an event's {@code source} says about its table, time and position. The kind of log is told by which fields are
 * present, since a flattened record need not name its connector.
 */
final class SourceBlock {
    /** The fields that are read. */
    private enum Field {
        CONNECTOR("connector"),
        DB("db"),
        SCHEMA("schema"),
        TABLE("table"),
        COLLECTION("collection"),
        COMMIT_TS_MS("commit_ts_ms"),
        TS_US("ts_us"),
        TS_MS("ts_ms"),
        SNAPSHOT("snapshot"),
        TX_ID("txId"),
        GTID("gtid"),
        SERVER_ID("server_id"),
        LSN("lsn"),
        FILE("file"),
        POS("pos"),
        ROW("row"),
        COMMIT_LSN("commit_lsn"),
        CHANGE_LSN("change_lsn"),
        EVENT_SERIAL_NO("event_serial_no"),
        COMMIT_SCN("commit_scn"),
        TX_SEQ("txSeq"),
        EXTRACT_FORMAT(ExtractRecords.FORMAT_FIELD),
        STORED_KEY(ExtractRecords.STORED_KEY_FIELD);

        private final String sentAs;

        Field(String sentAs) {
            this.sentAs = sentAs;
        }
    }

    private static final Map<String, Field> BY_NAME =
            Arrays.stream(Field.values()).collect(toMap(field -> field.sentAs, field -> field));
    /** MariaDB's domain-server-number, or MySQL's uuid:number with a tag or none between. */
    private static final Pattern GTID = Pattern.compile("(?:(\\d+)-\\d+-|(.+):)(\\d{1,18})");

    private static final Pattern SQL_SERVER_LSN =
            Pattern.compile("(\\p{XDigit}{1,8}):(\\p{XDigit}{1,8}):(\\p{XDigit}{1,8})");

    private final Map<Field, Object> fields = new EnumMap<>(Field.class);

    /** Reads the object at the parser's current token. */
    void read(JsonParser json, FieldOrder order) throws IOException {
        order.read(json, name -> {
            Field field = BY_NAME.get(name);
            if (field == null) {
                json.skipChildren();
            } else {
                put(field, RawJson.read(json));
            }
        });
    }

    void read(Map<?, ?> source) {
        BY_NAME.forEach((name, field) -> put(field, source.get(name)));
    }

    void put(String name, @Nullable Object value) {
        Field field = BY_NAME.get(name);
        if (field != null) {
            put(field, value);
        }
    }

    private void put(Field field, @Nullable Object value) {
        if (value != null) {
            fields.put(field, value);
        }
    }

    /** Returns Debezium's name for the kind of source, or an empty text if the event has none. */
    String connector() {
        return fields.getOrDefault(Field.CONNECTOR, "").toString();
    }

    /** A flattened row need not name its connector. */
    boolean isMySql() {
        return connector().equals("mysql") || (connector().isEmpty() && fields.containsKey(Field.FILE));
    }

    /** Whether Annals has written the record, as a difference between two extracts. Throws if its format is too new. */
    boolean isExtract() {
        if (whole(fields.get(Field.EXTRACT_FORMAT)) > ExtractRecords.FORMAT) {
            throw Problem.stop("the change topic has an extract that needs a later version of Annals");
        }
        return fields.containsKey(Field.EXTRACT_FORMAT);
    }

    /** Whether this is an extract's delete that names the key as the history stores it, and not by the source's columns. */
    boolean hasStoredKey() {
        return fields.containsKey(Field.STORED_KEY);
    }

    boolean isMongo() {
        return connector().equals("mongodb");
    }

    /** Returns the database, the schema and the table, as far as they are named. Empty if the table is not. */
    List<String> table() {
        Object table = fields.getOrDefault(Field.TABLE, fields.get(Field.COLLECTION));
        List<String> names = new ArrayList<>(3);
        if (table != null) {
            for (Object name : Arrays.asList(fields.get(Field.DB), fields.get(Field.SCHEMA), table)) {
                if (name != null && !name.equals("")) {
                    names.add(name.toString());
                }
            }
        }
        return names;
    }

    /** Old connectors send snapshot rows as inserts, and say so only here. */
    boolean isSnapshot() {
        return !fields.getOrDefault(Field.SNAPSHOT, false).toString().equals("false");
    }

    /** @param position what {@link #position()} returned */
    Origin origin(@Nullable Object envelopeMillis, @Nullable Position position, ChangeRecord record) {
        Object transaction = fields.containsKey(Field.TX_ID) ? fields.get(Field.TX_ID) : fields.get(Field.GTID);
        return Origin.ofRecord(
                time(envelopeMillis),
                position == null ? null : StorableText.of(positionText()),
                transaction == null ? null : StorableText.of(transaction.toString()),
                record.partition(),
                record.offset());
    }

    private String positionText() {
        StringJoiner text = new StringJoiner(":");
        for (Field name : positionFields()) {
            text.add(String.valueOf(fields.get(name)));
        }
        return text.toString();
    }

    Instant time(@Nullable Object envelopeMillis) {
        // Oracle's other times are those of the statement. Its snapshots have no commit.
        long micros = TimeUnit.MILLISECONDS.toMicros(whole(fields.get(Field.COMMIT_TS_MS)));
        if (micros <= 0) {
            micros = whole(fields.get(Field.TS_US));
        }
        if (micros <= 0) {
            long millis = whole(fields.get(Field.TS_MS)) > 0 ? whole(fields.get(Field.TS_MS)) : whole(envelopeMillis);
            micros = TimeUnit.MILLISECONDS.toMicros(millis);
        }
        if (micros <= 0) {
            throw new BadRecord(
                    "it has no time in source.ts_us, source.ts_ms or ts_ms. If it is flattened, set add.fields="
                            + Envelope.NEEDED_FIELDS + " on ExtractNewRecordState");
        }
        if (micros > ChangeRecord.LAST_MICROS) {
            throw new BadRecord("its time is after the year 9999");
        }
        return Times.ofMicros(micros);
    }

    /** Returns null if the position is absent or unreadable. */
    @Nullable
    Position position() {
        List<Long> parts = new ArrayList<>(4);
        for (Field name : positionFields()) {
            Object field = fields.get(name);
            Pattern pattern = switch (name) {
                case FILE -> BinlogFile.NAME;
                case COMMIT_LSN, CHANGE_LSN -> SQL_SERVER_LSN;
                default -> null;
            };
            if (pattern == null) {
                parts.add(whole(field));
                continue;
            }
            Matcher groups = pattern.matcher(String.valueOf(field));
            if (!groups.matches()) {
                return null;
            }
            for (int group = 1; group <= groups.groupCount(); group++) {
                parts.add(Long.parseLong(groups.group(group), name == Field.FILE ? 10 : 16));
            }
        }
        // Oracle numbers a transaction's changes from 1; an adapter that does not number them sends 0 for all.
        boolean unnumbered = fields.containsKey(Field.COMMIT_SCN) && whole(fields.get(Field.TX_SEQ)) == 0;
        return unnumbered || Collections.min(parts) < 0
                ? null
                : new Position(
                        fields.getOrDefault(Field.SERVER_ID, "").toString(), parts, gtid(fields.get(Field.GTID)));
    }

    private static Position.@Nullable Gtid gtid(@Nullable Object text) {
        Matcher gtid = text == null ? null : GTID.matcher(text.toString());
        return gtid != null && gtid.matches()
                ? new Position.Gtid(requireNonNullElse(gtid.group(1), gtid.group(2)), Long.parseLong(gtid.group(3)))
                : null;
    }

    /** Reads back what {@link #origin} wrote, which does not name the server. */
    static Position position(String text, @Nullable String transaction, String server) {
        String[] fields = text.split(":", -1);
        List<Long> parts = new ArrayList<>();
        for (int i = 0; i < fields.length; i++) {
            OptionalLong file = BinlogFile.number(fields[i]);
            boolean sqlServerLsn = fields.length == 7 && i < 6;
            parts.add(file.isPresent() ? file.getAsLong() : Long.parseLong(fields[i], sqlServerLsn ? 16 : 10));
        }
        return new Position(server, parts, gtid(transaction));
    }

    private List<Field> positionFields() {
        if (fields.containsKey(Field.FILE)) {
            return List.of(Field.FILE, Field.POS, Field.ROW);
        }
        if (fields.containsKey(Field.COMMIT_LSN)) {
            return List.of(Field.COMMIT_LSN, Field.CHANGE_LSN, Field.EVENT_SERIAL_NO);
        }
        return fields.containsKey(Field.COMMIT_SCN) ? List.of(Field.COMMIT_SCN, Field.TX_SEQ) : List.of(Field.LSN);
    }

    /** Returns -1 for anything but a whole number. */
    private static long whole(@Nullable Object value) {
        return RawJson.whole(value).orElse(-1);
    }
}
