/** Volumes and snapshots as directories of a file system. Knows neither gRPC nor Kubernetes. */
@NullMarked
package io.jfscsi.csi.controller.volumes;

import org.jspecify.annotations.NullMarked;
