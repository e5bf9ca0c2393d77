/**
 * The kernel's FUSE protocol on {@code /dev/fuse}, served so that another process can take over.
 */
@NullMarked
package io.jfscsi.mount.fuse;

import org.jspecify.annotations.NullMarked;
