package io.annals.benchmarks;

import java.util.List;

/** The rows of a source table of ten columns, as PostgreSQL makes them. */
final class OrderRows {
    static final List<String> COLUMNS = List.of(
            "id",
            "customer_id",
            "status",
            "quantity",
            "amount",
            "currency",
            "paid",
            "note",
            "created_at",
            "updated_at");

    private static final String ROWS = """
            SELECT id::bigint, id %% 50000 AS customer_id, (ARRAY['open', 'packed', 'shipped'])[1 + id %% 3] AS status, id %% 9 AS quantity,
              (id %% 100000 / 100.0)::numeric(12, 2) AS amount, 'EUR'::text AS currency, id %% 2 = 0 AS paid, 'parcel ' || md5(id::text) AS note,
              timestamptz '2020-01-01' + id * interval '1.001 s' AS created_at, timestamptz '2021-01-01' + id * interval '1.001 s' AS updated_at
            FROM generate_series(%d, %d) id""";

    private OrderRows() {}

    /** Returns a query for the rows with these ids. */
    static String between(long first, long last) {
        return ROWS.formatted(first, last);
    }

    /** Returns a query for a sum that is the same for the same rows. A table or a subquery must follow. */
    static String sumFrom() {
        return "SELECT sum(hashtextextended((" + String.join(", ", COLUMNS) + ")::text, 0)) FROM ";
    }
}
