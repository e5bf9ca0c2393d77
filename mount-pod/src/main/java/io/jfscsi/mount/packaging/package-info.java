/** Steps of the build that prepare the programs to start quickly. */
@NullMarked
package io.jfscsi.mount.packaging;

import org.jspecify.annotations.NullMarked;
