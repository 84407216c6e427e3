/** Column types, values, rows and versions. */
@NullMarked
package io.annals.schema;

import org.jspecify.annotations.NullMarked;
