/** What every command does with a record: decode it, check it against the settings, and apply the rules. */
@NullMarked
package io.annals.pipeline;

import org.jspecify.annotations.NullMarked;
