/** The node's mounts, directories and sockets. */
@NullMarked
package io.jfscsi.csi.node.host;

import org.jspecify.annotations.NullMarked;
