/** The gRPC server that the controller and the node plugin share, with its probes and metrics. */
@NullMarked
package io.jfscsi.csi.common.rpc;

import org.jspecify.annotations.NullMarked;
