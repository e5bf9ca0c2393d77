/** Logs of one line an event, with secrets masked. */
@NullMarked
package io.jfscsi.core.log;

import org.jspecify.annotations.NullMarked;
