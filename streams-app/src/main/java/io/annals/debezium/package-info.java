/** Turns Debezium's records into events. */
@NullMarked
package io.annals.debezium;

import org.jspecify.annotations.NullMarked;
