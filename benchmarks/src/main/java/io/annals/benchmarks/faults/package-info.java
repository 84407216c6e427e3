/** The fault run: deployments of real processes, what is done to them, and the comparison with the source's audit table. */
@NullMarked
package io.annals.benchmarks.faults;

import org.jspecify.annotations.NullMarked;
