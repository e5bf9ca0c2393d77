package io.jfscsi.csi.controller.sidecar;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.VolumeSettings;
import io.jfscsi.csi.controller.claims.ClassSettings;
import io.jfscsi.csi.controller.claims.PublishSecret;
import io.jfscsi.csi.controller.claims.Templates;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a claim's client needs to know: from its PV, or foreseen from its class until it has one.
 */
public record ClaimedVolume(
    PersistentVolumeClaim claim, String handle, VolumeSettings settings, SecretRef secret) {

  /** Empty for another driver's claim. ENOENT if nothing says yet whose it is. */
  public static Optional<ClaimedVolume> of(
      KubernetesClient client, String driverName, PersistentVolumeClaim claim) throws FsException {
    String volumeName = Objects.requireNonNullElse(claim.getSpec().getVolumeName(), "");
    if (volumeName.isEmpty()) {
      StorageClass storageClass =
          classOf(client, claim)
              .orElseThrow(() ->
                  new FsException(
                      Errno.ENOENT, "it has neither a volume nor a StorageClass that exists"));
      return driverName.equals(storageClass.getProvisioner())
          ? Optional.of(foresee(claim, storageClass))
          : Optional.empty();
    }
    PersistentVolume volume = client.persistentVolumes().withName(volumeName).get();
    if (volume == null) {
      throw new FsException(Errno.ENOENT, "its PV " + volumeName + " does not exist");
    }
    var csi = volume.getSpec().getCsi();
    if (csi == null || !driverName.equals(csi.getDriver())) {
      return Optional.empty();
    }
    List<String> options = new ArrayList<>(volume.getSpec().getMountOptions());
    if (volume.getSpec().getAccessModes().equals(List.of("ReadOnlyMany"))
        || Boolean.TRUE.equals(csi.getReadOnly())) {
      options.add("ro");
    }
    SecretRef secret =
        SecretRef.of(volume)
            .orElseThrow(() -> new FsException(Errno.EINVAL, "its PV has no nodePublishSecretRef"));
    return Optional.of(
        new ClaimedVolume(
            claim,
            csi.getVolumeHandle(),
            VolumeSettings.parse(csi.getVolumeAttributes(), options),
            secret));
  }

  private static Optional<StorageClass> classOf(
      KubernetesClient client, PersistentVolumeClaim claim) {
    var classes = client.storage().v1().storageClasses();
    String name = claim.getSpec().getStorageClassName();
    if (name != null) {
      return name.isEmpty() ? Optional.empty() : Optional.ofNullable(classes.withName(name).get());
    }
    // As Kubernetes does, take the newest of several default classes.
    return classes.list().getItems().stream()
        .filter(found ->
            "true"
                .equals(
                    found
                        .getMetadata()
                        .getAnnotations()
                        .get("storageclass.kubernetes.io/is-default-class")))
        .max(Comparator.comparing(found -> found.getMetadata().getCreationTimestamp()));
  }

  private static ClaimedVolume foresee(PersistentVolumeClaim claim, StorageClass storageClass)
      throws FsException {
    String handle = "pvc-" + claim.getMetadata().getUid();
    Map<String, String> parameters = new HashMap<>(storageClass.getParameters());
    // The directory may depend on a node that is not chosen yet, and the pod's spec does not need
    // it.
    parameters.put(VolumeSettings.SUB_PATH, handle);
    List<String> options =
        storageClass.getMountOptions().stream()
            .flatMap(item -> Stream.of(item.split(",", -1)))
            .filter(item -> !item.matches("(?i)[-\\s]*subdir\\b.*") && !item.contains("${.node."))
            .toList();
    Map<String, String> attributes =
        new ClassSettings(parameters, options).attributesFor(handle, new Templates(claim, null));
    SecretRef secret = PublishSecret.of(storageClass, claim, handle);
    return new ClaimedVolume(claim, handle, VolumeSettings.parse(attributes, options), secret);
  }
}
