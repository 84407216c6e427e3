/** Writes to Kafka, all or nothing, what may be too much for one transaction. */
@NullMarked
package io.annals.deployment.journal;

import org.jspecify.annotations.NullMarked;
