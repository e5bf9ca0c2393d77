/**
 * Sidecar mode: the webhook that adds a client to a pod, its certificate, and the client's Secret.
 */
@NullMarked
package io.jfscsi.csi.controller.sidecar;

import org.jspecify.annotations.NullMarked;
