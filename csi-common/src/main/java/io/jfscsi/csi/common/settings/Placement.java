package io.jfscsi.csi.common.settings;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The claim that a client serves and the node that it runs on, as far as settings depend on them.
 */
public record Placement(
    String claimNamespace,
    String claimName,
    String storageClass,
    Map<String, String> claimLabels,
    Map<String, String> claimAnnotations,
    Map<String, String> nodeLabels) {

  public static Placement of(
      @Nullable PersistentVolumeClaim claim, Map<String, String> nodeLabels) {
    if (claim == null) {
      return new Placement("", "", "", Map.of(), Map.of(), nodeLabels);
    }
    Map<String, String> annotations = new TreeMap<>(claim.getMetadata().getAnnotations());
    annotations.keySet().removeIf(key -> !key.startsWith("juicefs"));
    return new Placement(
        claim.getMetadata().getNamespace(),
        claim.getMetadata().getName(),
        Objects.requireNonNullElse(claim.getSpec().getStorageClassName(), ""),
        claim.getMetadata().getLabels(),
        annotations,
        nodeLabels);
  }
}
