/** A client for schema registries that have Confluent's API, and the ways in which a record names its schema. */
@NullMarked
package io.annals.schema.registry;

import org.jspecify.annotations.NullMarked;
