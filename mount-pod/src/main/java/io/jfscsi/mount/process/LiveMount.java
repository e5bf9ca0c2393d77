package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.DiskCache;
import io.jfscsi.core.fs.FileOptions;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.maintenance.MetadataBackup;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.metrics.MetricsServer;
import io.jfscsi.core.metrics.MountMetrics;
import io.jfscsi.core.metrics.ProcessMetrics;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import io.jfscsi.mount.fuse.FuseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A volume that this process serves. */
final class LiveMount {
  private static final Logger LOG = LoggerFactory.getLogger(LiveMount.class);
  private static final Duration UPLOAD_REPORT = Duration.ofSeconds(30);

  private final ClientFlags flags;
  private final Volume volume;
  private final FileSystem files;
  private final FuseServer server;

  /**
   * Waits until any predecessor has ended, takes over its session and its state, and starts to
   * answer.
   */
  LiveMount(Preparation prepared, int device, SharedState state, String mountPoint, int threads)
      throws FsException, IOException {
    flags = prepared.flags();
    state.own();
    long identity = identity(prepared);
    long served = state.get(SharedState.Word.VOLUME);
    if (served != 0 && served != identity) {
      throw new FsException(
          Errno.EINVAL,
          "a live mount cannot move to another file system or directory, or between read-only and writable");
    }
    long epoch = state.get(SharedState.Word.EPOCH) + 1;
    state.set(SharedState.Word.EPOCH, epoch);
    state.set(SharedState.Word.VOLUME, identity);
    VolumeOptions options = prepared.options();
    volume =
        Volume.open(
            prepared.engine(),
            options.with(
                options
                    .meta()
                    .forMount(mountPoint, state.get(SharedState.Word.SESSION), (int) epoch)));
    state.set(SharedState.Word.SESSION, volume.meta().session().id());
    files = FileSystem.resume(volume, fileOptions(flags), state);
    server = new FuseServer(device, state, volume, files, flags, threads);
    server.start();
    MountMetrics.TAKE_OVERS.add(epoch - 1.0);
  }

  private static long identity(Preparation prepared) throws FsException {
    String directory = Path.of("/", prepared.flags().subdir()).normalize().toString();
    long uuid = Metadata.loadSetting(prepared.engine()).uuid().hashCode();
    return uuid << 32
        | (directory.hashCode() & 0x3FFF_FFFFL) << 2
        | (prepared.flags().readOnly() ? 3 : 1);
  }

  static FileOptions fileOptions(ClientFlags flags) {
    return new FileOptions(
        flags.writeBufferBytes(), flags.maxReadaheadBytes(), flags.fuse().openCache());
  }

  void startExtras() {
    startExtras(volume, flags);
  }

  /** What no request waits for. */
  static void startExtras(Volume volume, ClientFlags flags) {
    new MetadataBackup(
            volume.engine(), volume.store(), flags.backupInterval(), flags.backupSkipsTrash())
        .schedule(volume.meta().jobs());
    ProcessMetrics.register();
    try {
      String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
      MetricsServer metrics =
          MetricsServer.start(
              flags
                  .metricsOptions()
                  .forMount(
                      volume.setting().name(),
                      volume.meta().options().mountPoint(),
                      host,
                      ClientVersion.REPORTED));
      LOG.debug("metrics are on port {}", metrics.port());
    } catch (FsException | IOException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  CompletableFuture<Boolean> ended() {
    return server.ended();
  }

  /** Returns when all that was written is in the store. */
  void drain() throws FsException {
    files.settleAll();
    while (!volume.blocks().drain(UPLOAD_REPORT)) {
      LOG.info("{} staged blocks are still to be uploaded", volume.blocks().stagedBlocks());
    }
  }

  void close() throws FsException {
    server.close();
    close(files, volume, flags);
  }

  /** Staged blocks that the store does not take within its retry budget stay for the next mount. */
  static void close(FileSystem files, Volume volume, ClientFlags flags) throws FsException {
    files.close();
    if (!volume.blocks().drain(flags.volumeOptions().engine().retryBudget())) {
      LOG.warn(
          "{} staged blocks stay in the cache until the next mount",
          volume.blocks().stagedBlocks());
    }
    volume.close();
    if (flags.cleansCache()) {
      DiskCache.clean(volume.setting(), flags.cache());
    }
  }
}
