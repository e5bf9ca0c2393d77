package io.jfscsi.csi.node.volume;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.node.host.FuseCalls;
import io.jfscsi.csi.node.host.SocketDirectories;
import io.jfscsi.csi.node.pod.LaunchPlanner;
import io.jfscsi.csi.node.pod.MountPods;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * What all volumes of the node share.
 *
 * @param abortAfter how long applications wait for a mount that nobody serves
 * @param changeSlots bounds how many working mounts move to a new client at once
 */
public record NodeContext(
    KubernetesClient api,
    LaunchPlanner planner,
    ConfigFile config,
    MountPods pods,
    Events events,
    SocketDirectories sockets,
    SavedVolumes saved,
    FuseCalls calls,
    NodeMetrics metrics,
    Path mountDirectory,
    Duration abortAfter,
    Semaphore changeSlots) {}
