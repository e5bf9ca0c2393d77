/**
 * The file system behind the path-based API of libfuse 2, for hosts where only libfuse can mount.
 */
@NullMarked
package io.jfscsi.mount.libfuse;

import org.jspecify.annotations.NullMarked;
