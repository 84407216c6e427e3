/** The topic through which the commands that amend a history and every copy of {@code run} agree. */
@NullMarked
package io.annals.control;

import org.jspecify.annotations.NullMarked;
