/** The memory that outlives a serving process, and the tables in it. */
@NullMarked
package io.jfscsi.core.fs.state;

import org.jspecify.annotations.NullMarked;
