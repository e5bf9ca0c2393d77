/** The blocks of slices: their upload, their download and the layers of cache between. */
@NullMarked
package io.jfscsi.core.block;

import org.jspecify.annotations.NullMarked;
