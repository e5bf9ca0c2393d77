/** Mount pods as Kubernetes objects. */
@NullMarked
package io.jfscsi.csi.node.pod;

import org.jspecify.annotations.NullMarked;
