/**
 * The one way to amend a history: gather all that is known of each key on disk, decide each key's versions with the
 * rules, pause the history, and publish the difference to its topic and its state in one transaction.
 */
@NullMarked
package io.annals.amend;

import org.jspecify.annotations.NullMarked;
