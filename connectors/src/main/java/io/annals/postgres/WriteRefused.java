package io.annals.postgres;

import java.sql.SQLException;

/** The table cannot take the rows until a person has acted. Nothing was written. */
public final class WriteRefused extends SQLException {
    private static final long serialVersionUID = 1;
    private static final String LOCK_NOT_AVAILABLE = "55P03";
    private static final String PREREQUISITE_MISSING = "55000";

    private WriteRefused(String message, String state) {
        super(message, state);
    }

    static WriteRefused forGood(String message) {
        return new WriteRefused(message, PREREQUISITE_MISSING);
    }

    /** One that the person mends in the database, so that trying again is all it takes. */
    static WriteRefused forNow(String message) {
        return new WriteRefused(message, LOCK_NOT_AVAILABLE);
    }
}
