/** The dead-letters command. */
@NullMarked
package io.annals.deadletters;

import org.jspecify.annotations.NullMarked;
