package io.annals.engine.memory;

import io.annals.schema.table.TableRow;

/** Where built rows go. */
interface Output extends AutoCloseable {
    void add(String history, TableRow row);

    void finish();

    @Override
    default void close() {}
}
