package io.jfscsi.csi.controller.sidecar;

import io.jfscsi.csi.common.client.ClientContainer;

/**
 * What all sidecars of an installation have in common.
 *
 * @param hostDirectory holds a directory for each namespace, and in it a mount point for each
 *     sidecar
 * @param nodePlugin whether a pod that gets no sidecar can still have its volume
 */
public record SidecarSite(
    String driverName, ClientContainer.Image image, String hostDirectory, boolean nodePlugin) {}
