package io.annals.inspect.query;

import io.annals.base.Problem;
import io.annals.postgres.Sql;
import io.annals.schema.BadRecord;
import io.annals.schema.ColumnType;
import io.annals.schema.Kind;
import io.annals.schema.TextValues;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Which rows are wanted, and in what order.
 *
 * @param search text that some column must have, in any case
 * @param conditions values by a test and a column, such as {@code min.price}
 * @param sort a column; null for the key's order
 */
public record RowFilter(
        @Nullable String search,
        Map<String, String> conditions,
        @Nullable String sort,
        boolean descending) {
    /** What a condition's name starts with, before a dot. */
    public static final List<String> TESTS = List.of("is", "not", "has", "min", "max", "null");

    private static final Map<String, String> OPERATORS =
            Map.of("is", "=", "not", "IS DISTINCT FROM", "min", ">=", "max", "<=");
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
    /** Text is sorted by so many characters, since a cursor has to hold them. */
    private static final int SORTED_LENGTH = 200;

    /** All that numbers and times can spell without a digit. Spelling them is most of a search's work. */
    private static final String WORDS_OF_NUMBERS = "-infinity nan e+ e- bc . :";

    boolean keepsAll() {
        return search == null && conditions.isEmpty();
    }

    private static boolean isNumberOrMoment(ColumnType type) {
        return !type.array() && (type.kind().isNumber() || type.kind().isMoment());
    }

    void addConditions(Select select, QueriedTable table) {
        if (search != null) {
            select.add(" AND (false");
            boolean mayBeNumber = search.chars().anyMatch(Character::isDigit)
                    || WORDS_OF_NUMBERS.contains(search.toLowerCase(Locale.ROOT));
            table.fields().stream()
                    .filter(field -> mayBeNumber || !isNumberOrMoment(table.typeOf(field)))
                    .forEach(field -> select.add(" OR " + contains(field), search));
            select.add(")");
        }
        conditions.forEach((name, value) -> addCondition(
                select.add(" AND "),
                table,
                StringUtils.substringBefore(name, '.'),
                table.field(StringUtils.substringAfter(name, '.')),
                value));
    }

    private static String column(Field field) {
        return "t." + Sql.name(field.name());
    }

    private static String contains(Field field) {
        return "strpos(lower(" + column(field) + "::text), lower(?)) > 0";
    }

    private static void addCondition(Select select, QueriedTable table, String test, Field field, String value) {
        ColumnType type = table.typeOf(field);
        String operator = " " + OPERATORS.get(test) + " ";
        if (test.equals("has")) {
            select.add(contains(field), value);
        } else if (test.equals("null")) {
            select.add("(" + column(field) + " IS NULL) = ?::boolean", read(field, ColumnType.of(Kind.BOOLEAN), value));
        } else if (isText(type)) {
            select.add(column(field) + "::text" + operator + "?", value);
        } else if (type.kind().isMoment() && DATE.matcher(value.strip()).matches()) {
            select.add(column(field) + "::date" + operator + "?::date", read(field, ColumnType.of(Kind.DATE), value));
        } else if (type.kind().isMoment()) {
            select.add(column(field) + operator + "?::timestamptz", When.read(field.name(), value));
        } else {
            // Not the column's own scale, which would round the value that is asked for.
            ColumnType wide = field.hasScale() ? ColumnType.of(Kind.NUMERIC) : type;
            select.add(column(field) + operator + "?::" + wide.sql(), read(field, wide, value));
        }
    }

    /** Whether its values are compared as they are shown. */
    private static boolean isText(ColumnType type) {
        return type.array() || type.kind().isText() || type.kind() == Kind.BYTEA;
    }

    private static Object read(Field field, ColumnType type, String value) {
        try {
            return TextValues.read(type, value.strip(), ZoneOffset.UTC);
        } catch (BadRecord unfit) {
            throw Problem.usage("the filter on " + field.name() + " needs a value of type " + type + ", which \""
                    + value + "\" is not");
        }
    }

    Order order(QueriedTable table) {
        Order byKey = Order.byKey(table, "t");
        Field field = sort == null ? null : table.field(sort);
        if (field == null || List.of(field).equals(table.keyFields())) {
            return new Order(byKey.terms(), descending, false, byKey.read(), byKey.spell());
        }
        Order.Term first = isText(table.typeOf(field))
                ? new Order.Term("left(" + column(field) + "::text, " + SORTED_LENGTH + ")", "text")
                : new Order.Term(column(field), field.type());
        return Order.by(Stream.concat(Stream.of(first), byKey.terms().stream()).toList(), descending, true);
    }
}
