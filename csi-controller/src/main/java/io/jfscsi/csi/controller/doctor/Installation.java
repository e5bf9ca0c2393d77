package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.ConnectException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the driver's own pods, in whichever namespace it was installed. */
final class Installation {
  private static final String NAME_LABEL = "app.kubernetes.io/name";
  private static final String VOLUME_ANNOTATION = "jfs-csi.io/volume";
  private static final String DRIVER_ANNOTATION = "jfs-csi.io/driver";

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
        .filter(pod -> driverName.equals(pod.getMetadata().getAnnotations().get(DRIVER_ANNOTATION)))
        .toList();
  }

  /** The name of the PV that a mount pod serves. */
  static String volumeOf(Pod mountPod) {
    return mountPod.getMetadata().getAnnotations().getOrDefault(VOLUME_ANNOTATION, "");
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
                      .withLabelIn(NAME_LABEL, "jfs-csi", "juicefs-mount")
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

  static String describe(KubernetesClientException failure) {
    if (failure.getStatus() != null && failure.getStatus().getMessage() != null) {
      return failure.getStatus().getMessage();
    }
    Throwable cause = failure;
    while (cause.getCause() != null && !(cause instanceof ConnectException)) {
      cause = cause.getCause();
    }
    return cause instanceof ConnectException
        ? "cannot connect to the API server"
        : Objects.requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
