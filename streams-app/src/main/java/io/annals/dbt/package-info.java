/** Converts a dbt project's snapshots. */
@NullMarked
package io.annals.dbt;

import org.jspecify.annotations.NullMarked;
