/** What the command lines share: tables, JSON reports and failures of one line. */
@NullMarked
package io.jfscsi.core.console;

import org.jspecify.annotations.NullMarked;
