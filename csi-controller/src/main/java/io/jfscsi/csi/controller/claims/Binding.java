package io.jfscsi.csi.controller.claims;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.jfscsi.csi.common.settings.PatchSelector;
import java.util.List;
import java.util.Objects;

/** Foresees which existing PVs Kubernetes may bind a claim to. */
final class Binding {
  private Binding() {}

  /** The PV that is reserved for the claim, or else all that are free and fit. */
  static List<PersistentVolume> candidates(
      PersistentVolumeClaim claim, List<PersistentVolume> volumes) {
    List<PersistentVolume> reserved =
        volumes.stream().filter(volume -> isReserved(volume, claim)).toList();
    return reserved.isEmpty()
        ? volumes.stream().filter(volume -> fits(volume, claim.getSpec())).toList()
        : reserved;
  }

  private static boolean isReserved(PersistentVolume volume, PersistentVolumeClaim claim) {
    ObjectReference owner = volume.getSpec().getClaimRef();
    ObjectMeta metadata = claim.getMetadata();
    return owner != null
        && metadata.getNamespace().equals(owner.getNamespace())
        && metadata.getName().equals(owner.getName())
        && (owner.getUid() == null || owner.getUid().equals(metadata.getUid()));
  }

  private static boolean fits(PersistentVolume volume, PersistentVolumeClaimSpec wanted) {
    PersistentVolumeSpec offered = volume.getSpec();
    LabelSelector selector =
        Objects.requireNonNullElseGet(wanted.getSelector(), LabelSelector::new);
    Quantity size = wanted.getResources().getRequests().get("storage");
    return offered.getClaimRef() == null
        && !volume.isMarkedForDeletion()
        && Objects.toString(offered.getStorageClassName(), "")
            .equals(Objects.toString(wanted.getStorageClassName(), ""))
        && offered.getAccessModes().containsAll(wanted.getAccessModes())
        && (size == null
            || offered.getCapacity().getOrDefault("storage", size).compareTo(size) >= 0)
        && new PatchSelector(selector.getMatchLabels(), selector.getMatchExpressions(), null, null)
            .matches(volume.getMetadata().getLabels());
  }
}
