/** The cache group: mounts of one volume that serve each other the blocks they own. */
@NullMarked
package io.jfscsi.core.group;

import org.jspecify.annotations.NullMarked;
