/** Whole-volume work that streams: dump, load, backup, gc, fsck, restore and destroy. */
@NullMarked
package io.jfscsi.core.maintenance;

import org.jspecify.annotations.NullMarked;
