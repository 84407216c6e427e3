/** Loads a history topic into a PostgreSQL table, exactly once. */
@NullMarked
package io.annals.postgres;

import org.jspecify.annotations.NullMarked;
