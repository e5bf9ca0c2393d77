package io.jfscsi.csi.controller.backend;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.cluster.SecretRef;
import io.jfscsi.csi.controller.volumes.Deletion;
import io.jfscsi.csi.controller.volumes.VolumeRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds volumes by handle: ours by their records, and static ones or JuiceFS's by their PVs. */
public final class Locator {
  private final KubernetesClient client;
  private final PersistentVolumes volumes;
  private final FileSystems fileSystems;

  public Locator(KubernetesClient client, PersistentVolumes volumes, FileSystems fileSystems) {
    this.client = client;
    this.volumes = volumes;
    this.fileSystems = fileSystems;
  }

  public Optional<PersistentVolume> persistentVolume(String handle) {
    return volumes.byHandle(handle);
  }

  /** The Secret that came with a call, or else the one with which the volume is mounted. */
  public Credentials credentials(Map<String, String> secret, String handle) throws FsException {
    Optional<PersistentVolume> volume = volumes.byHandle(handle);
    return secret.isEmpty() && volume.isPresent()
        ? credentialsOf(volume.get())
        : Credentials.parse(secret);
  }

  public Credentials credentialsOf(PersistentVolume volume) throws FsException {
    Optional<SecretRef> secret = SecretRef.of(volume);
    return secret.isEmpty() ? Credentials.parse(Map.of()) : secret.get().credentials(client);
  }

  /** A volume's directory. ENOENT if it has none in this file system. */
  public VolumePath directory(FileSystem fileSystem, String handle) throws FsException {
    VolumeRecord recorded = fileSystem.volumes().find(handle);
    if (recorded != null) {
      return recorded.path();
    }
    Optional<PersistentVolume> volume = volumes.byHandle(handle);
    if (volume.isEmpty() || !isIn(fileSystem, volume.get())) {
      throw new FsException(
          Errno.ENOENT,
          "the file system '%s' has no volume %s; a volume, its snapshots and its copies need Secrets of one file system"
              .formatted(fileSystem.credentials().name(), handle));
    }
    return PersistentVolumes.directoryOf(volume.get());
  }

  /** The PVs that need any of a directory. In doubt, one does. */
  public List<Deletion.User> usersOf(FileSystem fileSystem, VolumePath directory)
      throws FsException {
    List<Deletion.User> users = new ArrayList<>();
    for (PersistentVolume volume : volumes.all()) {
      var user =
          new Deletion.User(
              PersistentVolumes.handleOf(volume),
              directoryOrElse(volume, directory),
              PersistentVolumes.isProvisioned(volume));
      if (user.needs(directory)
          && !PersistentVolumes.awaitsDeletion(volume)
          && mayBeIn(fileSystem, volume)) {
        users.add(user);
      }
    }
    return users;
  }

  /** A path that cannot be read may mean the very directory in question. */
  private static VolumePath directoryOrElse(PersistentVolume volume, VolumePath inQuestion) {
    try {
      return PersistentVolumes.directoryOf(volume);
    } catch (FsException unreadable) {
      return inQuestion;
    }
  }

  private boolean mayBeIn(FileSystem fileSystem, PersistentVolume volume) throws FsException {
    try {
      return isIn(fileSystem, volume);
    } catch (FsException e) {
      if (e.errno() == Errno.EIO) {
        throw e;
      } // The call is repeated, and may then be sure.
      return true;
    }
  }

  /** Two URLs can lead to one file system, so the stored UUID decides. */
  private boolean isIn(FileSystem fileSystem, PersistentVolume volume) throws FsException {
    Credentials credentials = credentialsOf(volume);
    if (credentials.metaUrl().equals(fileSystem.credentials().metaUrl())) {
      return true;
    }
    try (Engine engine = fileSystems.connect(credentials)) {
      return !engine.isEmpty()
          && Metadata.loadSetting(engine).uuid().equals(fileSystem.client().setting().uuid());
    }
  }
}
