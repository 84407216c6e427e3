/** How failures and notices reach a person. */
@NullMarked
package io.annals.report;

import org.jspecify.annotations.NullMarked;
