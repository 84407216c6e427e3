/** The read-only web view of the history tables, and its guards. */
@NullMarked
package io.annals.explorer;

import org.jspecify.annotations.NullMarked;
