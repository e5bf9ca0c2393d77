package io.jfscsi.csi.controller.backend;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Formatter;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.StoreCheck;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import io.jfscsi.csi.common.settings.Credentials;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Opens file systems by their Secrets. Nothing stays open between calls, so a changed Secret counts
 * at once, and an idle controller holds no session.
 */
public final class FileSystems {
  private static final int LOCKS = 64;

  private final List<Lock> locks = Stream.<Lock>generate(ReentrantLock::new).limit(LOCKS).toList();
  private final Lending lending;

  public FileSystems(Lending lending) {
    this.lending = lending;
  }

  /**
   * For a new volume. Formats an empty database, or stores the Secret's keys, if the Secret names a
   * bucket. Then tries the store, so that a fault shows on the claim and not at the first write.
   */
  public FileSystem openOrFormat(Credentials credentials) throws FsException {
    VolumeOptions options = options(credentials);
    StoreOptions impatient = options.store().failingFast();
    try (Engine engine = connect(credentials, options)) {
      try {
        if (credentials.describesStorage()) {
          format(
              engine,
              credentials.name(),
              FormatOptions.fromSecret(credentials.format()),
              impatient);
        }
        Setting setting = Secrets.unseal(Metadata.loadSetting(engine));
        requireShared(setting.text("Storage"));
        if (!StoreCheck.isSkipped(impatient)) {
          try (ObjectStore store = ObjectStores.open(setting, impatient)) {
            StoreCheck.probe(store);
          }
        }
      } catch (FsException e) {
        throw withNextStep(e);
      }
    }
    return open(credentials, options);
  }

  public FileSystem open(Credentials credentials) throws FsException {
    return open(credentials, options(credentials));
  }

  private FileSystem open(Credentials credentials, VolumeOptions options) throws FsException {
    Engine engine = connect(credentials, options);
    try {
      try {
        requireShared(Metadata.loadSetting(engine).text("Storage"));
      } catch (FsException e) {
        engine.close();
        throw e;
      }
      Volume client = Volume.open(engine, options);
      return new FileSystem(credentials, client, lockFor(client.setting().uuid()));
    } catch (FsException e) {
      throw withNextStep(e);
    }
  }

  /** The metadata engine alone, which starts no session. */
  Engine connect(Credentials credentials) throws FsException {
    return connect(credentials, options(credentials));
  }

  private static Engine connect(Credentials credentials, VolumeOptions options) throws FsException {
    requireReachable(credentials);
    try {
      return Engines.open(credentials.metaUrl(), options.engine());
    } catch (FsException e) {
      throw withNextStep(e);
    }
  }

  private void format(Engine engine, String name, FormatOptions flags, StoreOptions store)
      throws FsException {
    Lock formatting = lockFor(name);
    formatting.lock();
    try {
      Formatter.format(engine, name, flags, store);
    } finally {
      formatting.unlock();
    }
  }

  private VolumeOptions options(Credentials credentials) {
    return VolumeOptions.forTool(false).withEnvironment(lending.environmentFor(credentials));
  }

  private static void requireReachable(Credentials credentials) throws FsException {
    Engines.requireShared(credentials.metaUrl());
    requireShared(credentials.formatFlag("storage").orElse(""));
  }

  private static void requireShared(String storage) throws FsException {
    if (storage.equalsIgnoreCase("file")) {
      throw Engines.onOneMachine("'file' storage", "S3 or MinIO");
    }
  }

  private static FsException withNextStep(FsException failure) {
    String step =
        switch (failure.errno()) {
          case EACCES -> "; correct the credentials in the Secret";
          case EIO ->
              "; check that address in the Secret, and that the controller's pod can reach it";
          case ENOENT -> "; check the Secret's metaurl, storage and bucket";
          default -> "";
        };
    // To a CSI caller, "not found" would be about its volume.
    Errno errno = failure.errno() == Errno.ENOENT ? Errno.EINVAL : failure.errno();
    return new FsException(errno, Redaction.clean(failure.getMessage() + step), failure);
  }

  private Lock lockFor(String key) {
    return locks.get(Math.floorMod(key.hashCode(), LOCKS));
  }
}
