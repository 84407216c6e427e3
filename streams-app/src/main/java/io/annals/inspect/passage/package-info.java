/** Finds where two long values differ. */
@NullMarked
package io.annals.inspect.passage;

import org.jspecify.annotations.NullMarked;
