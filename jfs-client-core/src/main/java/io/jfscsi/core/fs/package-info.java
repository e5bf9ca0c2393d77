/**
 * The file system as a library: open files and directories on top of a volume's metadata and
 * blocks.
 */
@NullMarked
package io.jfscsi.core.fs;

import org.jspecify.annotations.NullMarked;
