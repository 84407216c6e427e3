/** The history topic's records, in JSON and in Avro. */
@NullMarked
package io.annals.schema.topic;

import org.jspecify.annotations.NullMarked;
