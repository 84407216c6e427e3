/** The build command: history from files, with no servers. */
@NullMarked
package io.annals.build;

import org.jspecify.annotations.NullMarked;
