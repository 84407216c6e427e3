/** Servers started from Java, on loopback only: a Kafka broker, PostgreSQL and the Debezium engine. */
@NullMarked
package io.annals.embedded;

import org.jspecify.annotations.NullMarked;
