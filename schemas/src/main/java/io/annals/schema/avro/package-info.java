/** Reads Avro as the same schemas and raw values that Connect's JSON gives. */
@NullMarked
package io.annals.schema.avro;

import org.jspecify.annotations.NullMarked;
