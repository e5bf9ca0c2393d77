/** Local copies of blocks, on disk or in memory. */
@NullMarked
package io.jfscsi.core.cache;

import org.jspecify.annotations.NullMarked;
