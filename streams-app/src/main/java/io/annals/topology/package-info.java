/** The Kafka Streams application of one history. */
@NullMarked
package io.annals.topology;

import org.jspecify.annotations.NullMarked;
