package io.jfscsi.csi.controller.claims;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.VolumeSettings;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a claim's client needs to know: from its PV, or foreseen until it has one. */
public record ClaimedVolume(
    PersistentVolumeClaim claim, String handle, VolumeSettings settings, SecretRef secret) {

  private static final String NO_PROVISIONER = "kubernetes.io/no-provisioner";

  /** Empty for another driver's claim. ENOENT if nothing says yet whose it is. */
  public static Optional<ClaimedVolume> of(
      KubernetesClient client, String driverName, PersistentVolumeClaim claim) throws FsException {
    String volumeName = Objects.requireNonNullElse(claim.getSpec().getVolumeName(), "");
    if (volumeName.isEmpty()) {
      Optional<StorageClass> storageClass = classOf(client, claim);
      String provisioner = storageClass.map(StorageClass::getProvisioner).orElse(NO_PROVISIONER);
      if (provisioner.equals(NO_PROVISIONER) || claim.getSpec().getSelector() != null) {
        return ofCandidates(client, driverName, claim);
      }
      return driverName.equals(provisioner)
          ? Optional.of(foresee(claim, storageClass.orElseThrow()))
          : Optional.empty();
    }
    PersistentVolume volume = client.persistentVolumes().withName(volumeName).get();
    if (volume == null) {
      throw new FsException(Errno.ENOENT, "its PV " + volumeName + " does not exist");
    }
    return of(driverName, claim, volume);
  }

  /** The pod's spec cannot change later, so it must suit whichever PV the claim gets. */
  private static Optional<ClaimedVolume> ofCandidates(
      KubernetesClient client, String driverName, PersistentVolumeClaim claim) throws FsException {
    List<Optional<ClaimedVolume>> candidates = new ArrayList<>();
    Set<List<Object>> needs = new HashSet<>();
    for (PersistentVolume volume :
        Binding.candidates(claim, client.persistentVolumes().list().getItems())) {
      Optional<ClaimedVolume> candidate = of(driverName, claim, volume);
      candidates.add(candidate);
      needs.add(candidate.isEmpty() ? List.of() : candidate.get().needsOfPod());
    }
    if (candidates.isEmpty()) {
      throw new FsException(
          Errno.ENOENT,
          "no PV fits its claim, and no StorageClass will make one; create that first");
    }
    if (needs.size() > 1) {
      throw new FsException(
          Errno.ENOENT,
          "PVs with different settings fit its claim; name one in the claim's volumeName");
    }
    return candidates.getFirst();
  }

  private List<Object> needsOfPod() throws FsException {
    return List.of(
        secret,
        settings.options().arguments(),
        settings.resources(),
        settings.caches(),
        settings.hostPaths());
  }

  private static Optional<ClaimedVolume> of(
      String driverName, PersistentVolumeClaim claim, PersistentVolume volume) throws FsException {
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
    String handle = PersistentVolumes.handleFor(claim);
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
    SecretRef secret = ClassSecret.PUBLISH.of(storageClass, claim, handle);
    return new ClaimedVolume(claim, handle, VolumeSettings.parse(attributes, options), secret);
  }
}
