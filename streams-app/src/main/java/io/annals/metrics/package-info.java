/** What Prometheus scrapes. */
@NullMarked
package io.annals.metrics;

import org.jspecify.annotations.NullMarked;
