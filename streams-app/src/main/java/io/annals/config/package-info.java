/** Reads and checks annals.yml. */
@NullMarked
package io.annals.config;

import org.jspecify.annotations.NullMarked;
