package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.volume.StoreCheck;

/** Keeps a mass deletion away from the objects of another volume with the same name and bucket. */
final class Ownership {
  private Ownership() {}

  static void require(Setting setting, ObjectStore store) throws FsException {
    if (store.head(StoreCheck.MARKER) != null
        && !new String(store.get(StoreCheck.MARKER), UTF_8).strip().equals(setting.uuid())) {
      throw new FsException(
          Errno.EINVAL,
          "the objects in %s are not those of %s: their %s is not %s"
              .formatted(store.address(), setting, StoreCheck.MARKER, setting.uuid()));
    }
  }
}
