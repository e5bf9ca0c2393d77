package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.DiskCache;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.maintenance.MetadataBackup;
import io.jfscsi.core.meta.Session;
import io.jfscsi.core.metrics.MetricsServer;
import io.jfscsi.core.metrics.ProcessMetrics;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Volume;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a mount has open, whichever transport serves it. */
record ServedVolume(Preparation prepared, Volume volume, FileSystem files) {
  private static final Logger LOG = LoggerFactory.getLogger(ServedVolume.class);
  private static final Duration UPLOAD_REPORT = Duration.ofSeconds(30);

  /** What no request waits for. */
  void startExtras() {
    ClientFlags flags = prepared.flags();
    new MetadataBackup(
            volume.engine(), volume.store(), flags.backupInterval(), flags.backupSkipsTrash())
        .schedule(volume.meta().jobs());
    ProcessMetrics.register();
    try {
      MetricsServer metrics =
          MetricsServer.start(
              flags
                  .metricsOptions()
                  .forMount(
                      volume.setting().name(),
                      volume.meta().options().mountPoint(),
                      Session.hostName(),
                      ClientVersion.REPORTED));
      LOG.debug("metrics are on port {}", metrics.port());
    } catch (FsException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  /** Returns when all that was written is in the store. */
  void drain() throws FsException {
    files.settleAll();
    while (!volume.blocks().drain(UPLOAD_REPORT)) {
      LOG.info("{} staged blocks are still to be uploaded", volume.blocks().stagedBlocks());
    }
  }

  /** Staged blocks that the store does not take within its retry budget stay for the next mount. */
  void close() throws FsException {
    files.close();
    if (!volume.blocks().drain(prepared.options().engine().retryBudget())) {
      LOG.warn(
          "{} staged blocks stay in the cache until the next mount",
          volume.blocks().stagedBlocks());
    }
    volume.close();
    if (prepared.flags().cleansCache()) {
      DiskCache.clean(volume.setting(), prepared.flags().cache());
    }
  }
}
