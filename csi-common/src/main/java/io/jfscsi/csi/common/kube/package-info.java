/** The Kubernetes client and events. */
@NullMarked
package io.jfscsi.csi.common.kube;

import org.jspecify.annotations.NullMarked;
