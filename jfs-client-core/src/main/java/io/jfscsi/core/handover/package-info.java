/** The messages between the node plugin and {@code jfs serve}, as in docs/hand-over.md. */
@NullMarked
package io.jfscsi.core.handover;

import org.jspecify.annotations.NullMarked;
