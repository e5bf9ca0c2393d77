/** What the controller reads from Kubernetes, and the little that it keeps there. */
@NullMarked
package io.jfscsi.csi.controller.cluster;

import org.jspecify.annotations.NullMarked;
