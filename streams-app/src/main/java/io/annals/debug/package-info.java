/** Checks what a config needs of its servers, and changes nothing. */
@NullMarked
package io.annals.debug;

import org.jspecify.annotations.NullMarked;
