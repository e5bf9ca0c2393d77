/**
 * The write buffer: bytes wait in shared memory, go to the store as blocks, and are then committed.
 */
@NullMarked
package io.jfscsi.core.fs.write;

import org.jspecify.annotations.NullMarked;
