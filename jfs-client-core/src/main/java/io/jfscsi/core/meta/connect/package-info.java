/** Picks the engine that a metadata URL names. */
@NullMarked
package io.jfscsi.core.meta.connect;

import org.jspecify.annotations.NullMarked;
