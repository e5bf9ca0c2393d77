package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.fs.FileOptions;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Formatter;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.StoreCheck;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A worker's settings, checked, and its connection to the engine. Nothing here disturbs a
 * predecessor that still serves.
 */
record Preparation(
    ClientSettings settings, ClientFlags flags, VolumeOptions options, Engine engine) {
  private static final Logger LOG = LoggerFactory.getLogger(Preparation.class);

  /**
   * @param patient whether to sit out an outage of the engine, as a live mount does
   */
  static Preparation connect(ClientSettings settings, MemoryPlan memory, boolean patient)
      throws FsException {
    Redaction.hidePasswordOf(settings.metaUrl());
    // Only the driver names the file system. A static PV gets here without passing the controller.
    if (!settings.name().isEmpty()) {
      Engines.requireShared(settings.metaUrl());
    }
    ClientFlags flags = ClientFlags.parse(settings.mount());
    List<String> fitted = memory.fit(settings.mount(), flags);
    if (!fitted.equals(settings.mount())) {
      flags = ClientFlags.parse(fitted);
      LOG.info("the memory limit leaves {} MiB for the buffer", flags.bufferBytes() >> 20);
    }
    if (memory.limitBytes() < MemoryPlan.SAFE_BYTES) {
      LOG.warn(
          "with a memory limit under {}Mi, a heavy load can get the client killed and restarted",
          MemoryPlan.SAFE_BYTES >> 20);
    }
    var environment = new HashMap<>(System.getenv());
    environment.putAll(settings.env());
    VolumeOptions options = flags.volumeOptions().withEnvironment(environment);
    return new Preparation(
        settings,
        flags,
        options,
        Engines.open(
            settings.metaUrl(), patient ? options.engine().waitingAtStart() : options.engine()));
  }

  /**
   * Makes the file system, its directory and its quota as far as the settings ask, and returns its
   * name.
   */
  String provide() throws FsException {
    flags.notices().forEach(LOG::warn);
    StoreOptions impatient =
        options.store().withPatience(Duration.ofSeconds(20), Duration.ofSeconds(10));
    if (!settings.format().isEmpty()) {
      Formatter.format(
          engine, settings.name(), FormatOptions.fromSecret(settings.format()), impatient);
    }
    Setting setting = Metadata.loadSetting(engine);
    Compatibility.check(setting);
    // Only the driver names the file system, and it reports a fault before any pod starts.
    boolean driven = !settings.name().isEmpty();
    if (driven && !settings.name().equals(setting.name())) {
      throw new FsException(
          Errno.EINVAL,
          engine.address()
              + " holds the file system '"
              + setting.name()
              + "', not '"
              + settings.name()
              + "'");
    }
    if ((driven && !StoreCheck.isSkipped(impatient)) || flags.checkStorage()) {
      try (ObjectStore store = ObjectStores.open(Secrets.unseal(setting), impatient)) {
        if (flags.readOnly()) {
          var _ = store.head(StoreCheck.MARKER);
        } else {
          StoreCheck.probe(store);
        }
      }
    }
    if ((settings.capacityBytes() > 0 || settings.group() != null) && !flags.readOnly()) {
      try (Metadata meta =
          Metadata.open(
              engine, setting, MetaOptions.forTool(false).withSubdir(flags.subdir()), null)) {
        limitDirectory(meta);
        shareDirectory(meta);
      }
    }
    return setting.name();
  }

  /** Opens the volume for a mount. A session of 0 starts a new one. */
  Volume open(String mountPoint, long session, int epoch) throws FsException {
    return Volume.open(engine, options.with(options.meta().forMount(mountPoint, session, epoch)));
  }

  FileOptions fileOptions() {
    return new FileOptions(
        flags.writeBufferBytes(), flags.maxReadaheadBytes(), flags.fuse().openCache());
  }

  private void limitDirectory(Metadata meta) throws FsException {
    QuotaId id = QuotaId.directory(Inodes.ROOT);
    // The whole file system's capacity is not one PV's to set.
    if (settings.capacityBytes() > 0
        && meta.rootInode() != Inodes.ROOT
        && !(meta.quotas().get(id) instanceof Quota quota && quota.limits().spaceBytes() > 0)) {
      meta.quotas().set(id, new Limits(settings.capacityBytes(), -1));
    }
  }

  private void shareDirectory(Metadata meta) throws FsException {
    if (settings.group() instanceof Integer group) {
      int mode = meta.attributes().fetch(Inodes.ROOT).mode() | ClientSettings.SETGID_AND_GROUP_RWX;
      meta.attributes().set(Caller.ROOT, Inodes.ROOT, new AttrChange().gid(group).mode(mode));
    }
  }
}
