package io.annals.benchmarks.faults;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;

/** The database whose table has a history, with all that differs between its kinds. A trigger copies each change into the table audit. */
interface Source {
    Connection connect() throws SQLException;

    /** The port of the server that is now the primary. */
    int port();

    /** Makes the tables accounts and audit. */
    String schema();

    /** Makes the triggers, or makes them again once the column of the balance has this name. */
    List<String> triggers(String balance);

    /** Starts a transaction that has this number. */
    String begin(long number);

    /** The clause by which an insert updates a row that exists, and adds to its balance. */
    String orUpdate(String balance);

    /** Gives the balance so many digits. */
    String widen(String balance, int digits);

    /** Writes the table anew, and changes no value. */
    String rewrite();

    /** The audit table in the text form of PostgreSQL's COPY, with the columns of {@link Checker}. */
    String audit() throws SQLException, IOException;

    /** SIGKILL, and a start after that long. */
    void kill(Duration down) throws Exception;

    /** Kills the primary once a replica has all of its commits, and makes that the primary. No transaction is begun meanwhile. */
    void failOver(Lock writers) throws Exception;
}
