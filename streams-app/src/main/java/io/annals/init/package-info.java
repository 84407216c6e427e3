/** Writes a first config, with advice from the data. */
@NullMarked
package io.annals.init;

import org.jspecify.annotations.NullMarked;
