/** The Kafka Connect sink plugin, around the PostgreSQL writer. */
@NullMarked
package io.annals.sink;

import org.jspecify.annotations.NullMarked;
