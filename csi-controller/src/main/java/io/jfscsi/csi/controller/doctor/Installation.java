package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.csi.common.client.MountPodMarks;
import io.jfscsi.csi.controller.cluster.Pods;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the driver's own pods, in whichever namespace it was installed. */
final class Installation {

  final KubernetesClient api;
  final String driverName;
  private @Nullable List<Pod> pods;

  Installation(KubernetesClient api, String driverName) {
    this.api = api;
    this.driverName = driverName;
  }

  List<Pod> controllers() {
    return component("controller");
  }

  List<Pod> plugins() {
    return component("node");
  }

  Optional<Pod> pluginOn(String node) {
    return plugins().stream()
        .filter(pod -> node.equals(pod.getSpec().getNodeName()))
        .max(Comparator.comparing(Pods::isReady));
  }

  List<Pod> mountPods() {
    return pods().stream()
        .filter(pod ->
            driverName.equals(
                pod.getMetadata().getAnnotations().get(MountPodMarks.DRIVER_ANNOTATION)))
        .toList();
  }

  /** The name of the PV that a mount pod serves. */
  static String volumeOf(Pod mountPod) {
    return mountPod
        .getMetadata()
        .getAnnotations()
        .getOrDefault(MountPodMarks.VOLUME_ANNOTATION, "");
  }

  boolean owns(PersistentVolume volume) {
    return volume.getSpec().getCsi() != null
        && driverName.equals(volume.getSpec().getCsi().getDriver());
  }

  private List<Pod> component(String name) {
    return pods().stream()
        .filter(
            pod -> name.equals(pod.getMetadata().getLabels().get("app.kubernetes.io/component")))
        .filter(pod -> Pods.flag(pod, "--driver-name").contains(driverName))
        .toList();
  }

  /**
   * Anyone can label a pod, and the doctor hands Secrets to the driver's. So it looks only in the
   * namespace that the CSIDriver names, which takes an administrator to write.
   */
  private List<Pod> pods() {
    if (pods == null) {
      pods =
          namespace()
              .map(namespace ->
                  api.pods()
                      .inNamespace(namespace)
                      .withLabelIn(MountPodMarks.NAME_LABEL, "jfs-csi", MountPodMarks.NAME)
                      .list()
                      .getItems())
              .orElse(List.of());
    }
    return pods;
  }

  /** Empty if the driver is not installed. */
  Optional<String> namespace() {
    return Optional.ofNullable(api.storage().v1().csiDrivers().withName(driverName).get())
        .map(driver -> driver.getMetadata().getAnnotations().get("jfs-csi.io/namespace"));
  }
}
