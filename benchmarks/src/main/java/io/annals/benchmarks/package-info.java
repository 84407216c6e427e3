/** Runs the released program as a process, on a real broker and database, and measures it from outside. */
@NullMarked
package io.annals.benchmarks;

import org.jspecify.annotations.NullMarked;
