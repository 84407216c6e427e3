/** What a running process serves over HTTP. */
@NullMarked
package io.annals.http;

import org.jspecify.annotations.NullMarked;
