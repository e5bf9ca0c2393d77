package io.jfscsi.csi.controller.service;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Locator;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.volumes.Deletion;
import io.jfscsi.csi.controller.volumes.VolumeRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** DeleteVolume, for our volumes and for those that JuiceFS's provisioners made. */
final class Reclaiming {
  private final FileSystems fileSystems;
  private final Locator locator;
  private final Events events;

  Reclaiming(FileSystems fileSystems, Locator locator, Events events) {
    this.fileSystems = fileSystems;
    this.locator = locator;
    this.events = events;
  }

  void delete(String handle, Map<String, String> secret) throws FsException {
    Optional<PersistentVolume> volume = locator.persistentVolume(handle);
    if (!secret.isEmpty() || volume.isEmpty()) {
      try (FileSystem fileSystem = fileSystems.open(Credentials.parse(secret))) {
        VolumeRecord recorded = fileSystem.volumes().find(handle);
        if (recorded != null) {
          delete(fileSystem, handle, recorded.path());
          return;
        }
        fileSystem.volumes().deletion().finish(handle);
      }
    }
    if (volume.isEmpty() || !PersistentVolumes.isProvisioned(volume.get())) {
      return;
    }
    if (PersistentVolumes.subPathOf(volume.get()).isRoot()) {
      reportKept(
          handle,
          PersistentVolumes.directoryOf(volume.get())
              + " stays, because the volume has no subPath and so no directory of its own");
    } else {
      // The class may name another file system by now, so a PV's path counts only with its own
      // Secret.
      try (FileSystem fileSystem = fileSystems.open(locator.credentialsOf(volume.get()))) {
        delete(fileSystem, handle, locator.directory(fileSystem, handle));
      }
    }
  }

  private void delete(FileSystem fileSystem, String handle, VolumePath path) throws FsException {
    List<Deletion.User> users =
        fileSystem
            .volumes()
            .deletion()
            .delete(handle, path, directory -> locator.usersOf(fileSystem, directory));
    if (!users.isEmpty()) {
      String message =
          "%s stays, because the volume %s uses %s"
              .formatted(path, users.getFirst().handle(), users.getFirst().path());
      reportKept(handle, message);
    }
  }

  private void reportKept(String handle, String message) {
    locator
        .persistentVolume(handle)
        .ifPresent(volume -> events.normal(Events.reference(volume), "DataKept", message));
  }
}
