/** The two tables that tell SQL how far a history is complete, and where it is doubtful. */
@NullMarked
package io.annals.status;

import org.jspecify.annotations.NullMarked;
