package io.jfscsi.core.store;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.crypto.Envelope;

/** Opens the store that a volume's setting names. */
public final class ObjectStores {
  private ObjectStores() {}

  /** Checks the setting, whose secrets are already unsealed, and sends no request. */
  public static ObjectStore open(Setting setting, StoreOptions options) throws FsException {
    var store = new VolumeStore(setting, options);
    String key = setting.text("EncryptKey");
    if (key.isEmpty()) {
      return store;
    }
    String passphrase = options.environment().getOrDefault("JFS_RSA_PASSPHRASE", "");
    return new EncryptedStore(store, Envelope.of(key, passphrase, setting.text("EncryptAlgo")));
  }
}
