package io.jfscsi.csi.common.client;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.CacheDir;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.DriverConfig;
import io.jfscsi.csi.common.settings.MountOptions;
import io.jfscsi.csi.common.settings.Placement;
import io.jfscsi.csi.common.settings.PodPatch;
import io.jfscsi.csi.common.settings.Resources;
import io.jfscsi.csi.common.settings.VolumeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Everything about one volume's client, once all sources are weighed. From weakest to strongest:
 * defaults, the volume's settings, the PVC's resource annotations, the ConfigMap.
 *
 * @param name a file name that no other volume has, such as its PV's name
 */
public record ClientPlan(
    String name,
    Credentials credentials,
    VolumeSettings volume,
    PodPatch patch,
    MountOptions options,
    ResourceRequirements resources,
    List<CacheDir> caches,
    List<String> hostPaths,
    long capacityBytes,
    Duration deleteDelay,
    boolean cleanCache,
    List<String> notices) {

  private static final String DEFAULT_CACHE = "/var/jfsCache";

  /** Names a volume, and where its client's container sees it. */
  public record Identity(String name, String handle, String mountPoint) {}

  public static ClientPlan of(
      Identity identity,
      Credentials credentials,
      VolumeSettings volume,
      Placement placement,
      DriverConfig config)
      throws FsException {
    Map<String, String> variables =
        Map.of(
            "MOUNT_POINT", identity.mountPoint(),
            "VOLUME_ID", identity.handle(),
            "VOLUME_NAME", credentials.name(),
            "SUB_PATH", volume.subPath().relative());
    PodPatch patch = config.patchFor(placement, variables);
    MountOptions options = volume.options().overriddenBy(MountOptions.parse(patch.mountOptions()));
    List<String> notices = new ArrayList<>(volume.notices());
    notices.addAll(config.notices());
    if (options.value("subdir").isPresent()) {
      // The controller could not know which directory to limit, copy or delete.
      throw invalid("'subdir' belongs in the volume's mountOptions, not in the ConfigMap's");
    }
    placement.claimAnnotations().keySet().stream()
        .filter(key -> !key.matches("juicefs/mount-(cpu|memory)-(limit|request)"))
        .forEach(key -> notices.add("the PVC's annotation '" + key + "' has no effect"));
    ResourceRequirements resources = patch.resources();
    if (resources == null) {
      resources =
          volume
              .resources()
              .overriddenBy(Resources.ofClaim(placement.claimAnnotations()))
              .withDefaults();
    }
    List<String> hostPaths = new ArrayList<>();
    for (String path : volume.hostPaths()) {
      hostPaths.add(
          ClientStorage.absolute(DriverConfig.expand(path, variables), "juicefs/host-path"));
    }
    for (String path : credentials.configs().values()) {
      ClientStorage.absolute(path, "configs");
    }
    return new ClientPlan(
        identity.name(),
        credentials,
        volume,
        patch,
        withClaimLabels(withBufferInMebibytes(options, resources), placement),
        resources,
        caches(options, volume, patch, variables),
        hostPaths,
        config.enableSetQuota() ? volume.capacityBytes() : 0,
        patch.deleteDelay().orElse(volume.deleteDelay()),
        patch.cleanCache() || volume.cleanCache(),
        List.copyOf(notices));
  }

  public boolean isReadOnly() {
    return options.isReadOnly();
  }

  private static List<CacheDir> caches(
      MountOptions options, VolumeSettings volume, PodPatch patch, Map<String, String> variables)
      throws FsException {
    List<CacheDir> named = new ArrayList<>(volume.caches());
    for (PodPatch.Cache cache : patch.cacheDirs()) {
      CacheDir directory = cache.toCacheDir();
      if (directory instanceof CacheDir.EmptyDir) {
        named.removeIf(CacheDir.EmptyDir.class::isInstance);
      }
      named.add(directory);
    }
    String option = options.value("cache-dir").orElse(named.isEmpty() ? DEFAULT_CACHE : "");
    for (String path : option.split(":", -1)) {
      if (!path.isBlank() && !path.strip().equalsIgnoreCase("memory")) {
        named.add(new CacheDir.HostPath(DriverConfig.expand(path, variables)));
      }
    }
    List<CacheDir> caches = new ArrayList<>();
    for (CacheDir cache : named) {
      caches.add(
          cache instanceof CacheDir.HostPath host
              ? new CacheDir.HostPath(ClientStorage.absolute(host.path(), "cache-dir"))
              : cache);
    }
    if (options.isOn("writeback")
        && (caches.isEmpty() || !caches.stream().allMatch(CacheDir::outlivesPod))) {
      throw invalid("'writeback' needs a cache that outlives the client: a host path or a PVC");
    }
    return caches.stream().distinct().toList();
  }

  /** Lets a client's metrics be told apart by PVC. */
  private static MountOptions withClaimLabels(MountOptions options, Placement placement) {
    String labels = "pvc:" + placement.claimName() + ";pvc_namespace:" + placement.claimNamespace();
    return placement.claimName().isEmpty()
        ? options
        : options.with(
            "custom-labels",
            labels + options.value("custom-labels").map(own -> ";" + own).orElse(""));
  }

  private static MountOptions withBufferInMebibytes(
      MountOptions options, ResourceRequirements resources) throws FsException {
    String size = options.value("buffer-size").orElse("").replace(" ", "");
    if (!size.endsWith("%")) {
      return options;
    }
    Quantity limit = resources.getLimits().get("memory");
    if (limit == null || !size.matches("(100|[1-9]\\d?)(\\.\\d+)?%")) {
      throw invalid("'buffer-size' as a share needs a memory limit and a value from 1% to 100%");
    }
    double share = Double.parseDouble(size.substring(0, size.length() - 1)) / 100;
    long bytes = (long) (limit.getNumericalAmount().doubleValue() * share);
    return options.with("buffer-size", Long.toString(bytes >> 20));
  }

  private static FsException invalid(String problem) {
    return new FsException(Errno.EINVAL, "the mount option " + problem);
  }
}
