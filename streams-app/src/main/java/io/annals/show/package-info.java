/** A key's timeline in the terminal. */
@NullMarked
package io.annals.show;

import org.jspecify.annotations.NullMarked;
