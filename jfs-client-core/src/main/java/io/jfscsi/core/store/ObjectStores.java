package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;

/** Opens the store that a volume's setting names. */
public final class ObjectStores {
  private ObjectStores() {}

  /** Checks the setting, whose secrets are already unsealed, and sends no request. */
  public static ObjectStore open(Setting setting, StoreOptions options) throws FsException {
    throw new FsException(
        Errno.ENOTSUP, "storage " + setting.text("Storage") + " is not supported");
  }
}
