/** Kafka Connect's schemas and JSON: how Debezium's values arrive, and how the history topic's leave. */
@NullMarked
package io.annals.schema.connect;

import org.jspecify.annotations.NullMarked;
