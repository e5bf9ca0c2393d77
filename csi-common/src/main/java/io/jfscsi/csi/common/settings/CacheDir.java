package io.jfscsi.csi.common.settings;

import io.fabric8.kubernetes.api.model.CSIVolumeSource;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.core.FsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A place for the block cache. */
public sealed interface CacheDir {
  record HostPath(String path) implements CacheDir {}

  /** A PVC in the client pod's namespace. */
  record Claim(String name) implements CacheDir {}

  record EmptyDir(boolean inMemory, @Nullable Quantity sizeLimit) implements CacheDir {}

  record Ephemeral(Quantity storage, @Nullable String storageClassName, List<String> accessModes)
      implements CacheDir {}

  record Inline(CSIVolumeSource source) implements CacheDir {}

  /** Whether blocks that wait here for upload are still there after the client's pod has gone. */
  default boolean outlivesPod() {
    return this instanceof HostPath || this instanceof Claim;
  }

  /** The caches that a volume's attributes name. */
  static List<CacheDir> parse(Fields fields) throws FsException {
    List<CacheDir> caches = new ArrayList<>();
    fields.list("juicefs/mount-cache-pvc").forEach(name -> caches.add(new Claim(name)));
    emptyDir(fields, "juicefs/mount-cache-emptydir").ifPresent(caches::add);
    caches.addAll(inline(fields, "juicefs/mount-cache-inline-volume"));
    return List.copyOf(caches);
  }

  private static Optional<CacheDir> emptyDir(Fields fields, String key) throws FsException {
    if (!fields.has(key)) {
      return Optional.empty();
    }
    String[] parts = fields.text(key).orElse("").split("\\s*:\\s*", 2);
    if (!parts[0].matches("(?i)(memory)?")) {
      throw fields.invalid(key, "must be a medium and a size, such as Memory:1Gi or :10Gi");
    }
    boolean sized = parts.length == 2 && !parts[1].isEmpty();
    return Optional.of(
        new EmptyDir(!parts[0].isEmpty(), sized ? fields.quantity(key, parts[1]) : null));
  }

  private static List<Inline> inline(Fields fields, String key) throws FsException {
    Optional<String> text = fields.text(key);
    if (text.isEmpty()) {
      return List.of();
    }
    try {
      var sources = new KubernetesSerialization().unmarshal(text.get(), CSIVolumeSource[].class);
      return List.of(sources).stream().map(Inline::new).toList();
    } catch (RuntimeException e) {
      throw fields.invalid(key, "must be a JSON array of CSI volume sources");
    }
  }
}
