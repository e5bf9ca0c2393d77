/** A mount's virtual files, and the commands that run through {@code .control}. */
@NullMarked
package io.jfscsi.core.control;

import org.jspecify.annotations.NullMarked;
