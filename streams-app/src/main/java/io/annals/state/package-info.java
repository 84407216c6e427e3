/** The stored forms of a history's state. Every value starts with a format byte and needs nothing outside its store to be read. */
@NullMarked
package io.annals.state;

import org.jspecify.annotations.NullMarked;
