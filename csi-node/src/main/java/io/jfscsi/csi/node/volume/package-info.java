/** Keeps each published volume mounted and served. */
@NullMarked
package io.jfscsi.csi.node.volume;

import org.jspecify.annotations.NullMarked;
