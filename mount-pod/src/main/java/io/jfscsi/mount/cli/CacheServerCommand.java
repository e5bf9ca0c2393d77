package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Session;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.metrics.MetricsOptions;
import io.jfscsi.core.metrics.MetricsServer;
import io.jfscsi.core.metrics.ProcessMetrics;
import io.jfscsi.core.options.CacheServerFlags;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cache-server",
    description = "Serve a share of a cache group without mounting, until stopped.",
    footer = "  jfs cache-server redis://redis/1 --cache-group train --cache-size 500G")
final class CacheServerCommand extends Subcommand {
  private static final Logger LOG = LoggerFactory.getLogger(CacheServerCommand.class);
  private static final Duration POLL = Duration.ofSeconds(2);

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "META-URL",
      description = META_URL + " Default: JFS_META_URL.")
  String url = System.getenv().getOrDefault("JFS_META_URL", "");

  @Option(names = "--wait", description = "Wait for a volume that is not formatted yet.")
  boolean waits;

  @Mixin CacheServerFlags flags = new CacheServerFlags();

  @Override
  void run() throws FsException, InterruptedException {
    if (url.isBlank()) {
      throw misuse("give META-URL, or set JFS_META_URL");
    }
    VolumeOptions options = flags.volumeOptions();
    MetricsOptions metrics = flags.metricsOptions();
    if (waits) {
      awaitVolume();
    }
    try (Volume volume = Volume.open(url, options);
        var _ = MetricsServer.start(labelled(metrics, volume))) {
      ProcessMetrics.register();
      // Leaving the group spares the other members a timeout.
      Runtime.getRuntime().addShutdownHook(new Thread(volume.blocks()::close));
      Thread.currentThread().join();
    }
  }

  private void awaitVolume() throws FsException, InterruptedException {
    try (Engine engine = connect(url)) {
      if (!isFormatted(engine)) {
        LOG.info("Waiting for {} to be formatted", engine.address());
      }
      while (!isFormatted(engine)) {
        Thread.sleep(POLL);
      }
    }
  }

  private static boolean isFormatted(Engine engine) throws FsException {
    return engine.get(new Key.SettingJson()) != null;
  }

  private static MetricsOptions labelled(MetricsOptions metrics, Volume volume) {
    return metrics.forMount(
        volume.setting().name(), "cache-server", Session.hostName(), ClientVersion.REPORTED);
  }
}
