/** Creates, opens and reconfigures a volume. */
@NullMarked
package io.jfscsi.core.volume;

import org.jspecify.annotations.NullMarked;
