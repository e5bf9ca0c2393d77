package io.jfscsi.csi.common.client;

import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.CacheDir;
import io.jfscsi.csi.common.settings.VolumePath;
import java.util.ArrayList;
import java.util.List;

/** Collects the volumes of a client's container, under names that start with the container's. */
final class ClientStorage {
  final List<Volume> volumes = new ArrayList<>();
  final List<VolumeMount> mounts = new ArrayList<>();

  private final String container;

  ClientStorage(String container) {
    this.container = container;
  }

  VolumeMount add(String path, VolumeBuilder source) {
    String name = container + "-v" + volumes.size();
    VolumeMount mount = new VolumeMountBuilder().withName(name).withMountPath(path).build();
    volumes.add(source.withName(name).build());
    mounts.add(mount);
    return mount;
  }

  VolumeMount addHostDirectory(String path, String onHost) {
    return add(path, new VolumeBuilder().withNewHostPath(onHost, "DirectoryOrCreate"));
  }

  void addHostPath(String path) {
    add(path, new VolumeBuilder().withNewHostPath().withPath(path).endHostPath());
  }

  void addSecret(String path, String secret) {
    add(path, new VolumeBuilder().withNewSecret().withSecretName(secret).endSecret())
        .setReadOnly(true);
  }

  /**
   * Returns the directory that the client is to use. It is the volume's own, even on a shared disk.
   */
  String addCache(CacheDir cache, String volumeName) {
    String path = "/var/jfsCache-" + volumes.size();
    var source = new VolumeBuilder();
    switch (cache) {
      case CacheDir.HostPath host -> {
        String own = host.path() + "/" + volumeName;
        addHostDirectory(own, own);
        return own;
      }
      case CacheDir.Claim claim -> source.withNewPersistentVolumeClaim(claim.name(), false);
      case CacheDir.EmptyDir empty ->
          source
              .withNewEmptyDir()
              .withMedium(empty.inMemory() ? "Memory" : null)
              .withSizeLimit(empty.sizeLimit())
              .endEmptyDir();
      case CacheDir.Inline inline -> source.withCsi(inline.source());
      case CacheDir.Ephemeral ephemeral ->
          source
              .withNewEphemeral()
              .withNewVolumeClaimTemplate()
              .withNewSpec()
              .withStorageClassName(ephemeral.storageClassName())
              .withAccessModes(ephemeral.accessModes())
              .withNewResources()
              .addToRequests("storage", ephemeral.storage())
              .endResources()
              .endSpec()
              .endVolumeClaimTemplate()
              .endEphemeral();
    }
    add(path, source);
    return path + "/" + volumeName;
  }

  /** A path that means the same to kubelet, the client and the person who wrote it. */
  static String absolute(String path, String key) throws FsException {
    if (!path.strip().matches("/[^*?\\[:,]+")) {
      throw new FsException(
          Errno.EINVAL,
          "'%s' needs absolute paths without wildcards, not '%s'".formatted(key, path));
    }
    return VolumePath.parse(path).toString();
  }
}
