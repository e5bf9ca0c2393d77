/** The records of a volume's metadata, and their bytes as JuiceFS stores them. */
@NullMarked
package io.jfscsi.core.meta.record;

import org.jspecify.annotations.NullMarked;
