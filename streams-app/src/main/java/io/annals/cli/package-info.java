/** The annals command: a small class for each subcommand, with no logic of its own. */
@NullMarked
package io.annals.cli;

import org.jspecify.annotations.NullMarked;
