package io.jfscsi.csi.common.settings;

import io.jfscsi.core.FsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a StorageClass's parameters, or a PV's attributes, say together with the mount options.
 *
 * @param subPath the volume's directory, below the {@code subdir} option
 * @param capacityBytes a quota that upstream's controller left for the node to set, or 0
 * @param notices sentences for events, about keys that have no effect
 */
public record VolumeSettings(
    VolumePath subdir,
    VolumePath subPath,
    MountOptions options,
    Resources resources,
    Map<String, String> labels,
    Map<String, String> annotations,
    @Nullable String serviceAccount,
    List<String> hostPaths,
    List<CacheDir> caches,
    Duration deleteDelay,
    boolean cleanCache,
    long capacityBytes,
    List<String> notices) {

  public static final String SUB_PATH = "subPath";
  public static final String MOUNT_OPTIONS = "mountOptions";

  private static final List<String> KNOWN =
      List.of(
          "mount-(cpu|memory)-(limit|request)",
          "mount-(image|service-account|labels|annotations|delete-delay)",
          "mount-cache-(pvc|emptydir|inline-volume)",
          "host-path|clean-cache|controller-quota-set");

  public static VolumeSettings parse(Map<String, String> attributes, List<String> mountOptions)
      throws FsException {
    var fields = new Fields("the volume's parameter", attributes);
    MountOptions options =
        MountOptions.parse(fields.text(MOUNT_OPTIONS).stream().toList())
            .overriddenBy(MountOptions.parse(mountOptions));
    return new VolumeSettings(
        VolumePath.parse(options.value("subdir").orElse("")),
        VolumePath.parse(fields.text(SUB_PATH).orElse("")),
        options.without("subdir"),
        Resources.parse(fields),
        fields.map("juicefs/mount-labels"),
        fields.map("juicefs/mount-annotations"),
        fields.text("juicefs/mount-service-account").orElse(null),
        fields.list("juicefs/host-path"),
        CacheDir.parse(fields),
        fields.duration("juicefs/mount-delete-delay").orElse(Duration.ZERO),
        fields.flag("juicefs/clean-cache"),
        fields.has("juicefs/controller-quota-set")
            ? 0
            : fields
                .quantity("capacity")
                .map(size -> Math.max(0, size.getNumericalAmount().longValue()))
                .orElse(0L),
        notices(attributes, fields));
  }

  /** What the application sees as the volume's root. */
  public VolumePath directory() {
    return subdir.resolve(subPath);
  }

  private static List<String> notices(Map<String, String> attributes, Fields fields) {
    List<String> notices = new ArrayList<>();
    if (fields.text("juicefs/mount-image").isPresent()) {
      notices.add("'juicefs/mount-image' has no effect: the driver's own image serves the volume");
    }
    String known = "juicefs/(" + String.join("|", KNOWN) + ")";
    attributes.keySet().stream()
        .map(Fields::trim)
        .filter(key -> key.startsWith("juicefs/") && !key.matches(known))
        .sorted()
        .forEach(key -> notices.add("the volume's parameter '" + key + "' is unknown"));
    return List.copyOf(notices);
  }
}
