/** The {@code jfs} command. */
@NullMarked
package io.jfscsi.mount.cli;

import org.jspecify.annotations.NullMarked;
