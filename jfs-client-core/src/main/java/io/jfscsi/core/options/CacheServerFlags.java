package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.metrics.MetricsOptions;
import io.jfscsi.core.volume.VolumeOptions;
import picocli.CommandLine.Mixin;

/** The flags of a cache group's member that mounts nothing, as one picocli mixin. */
public final class CacheServerFlags {
  @Mixin GroupFlags group = new GroupFlags();
  @Mixin CacheFlags cache = new CacheFlags();
  @Mixin StoreFlags store = new StoreFlags();
  @Mixin MetricsFlags metrics = new MetricsFlags();

  /** Fails with EINVAL, naming the flag, if these flags do not describe a serving member. */
  public VolumeOptions volumeOptions() throws FsException {
    if (group.name.isEmpty() || group.noSharing) {
      throw new FsException(
          Errno.EINVAL, "a cache server needs --cache-group, and cannot take --no-sharing");
    }
    group.validate(cache.options());
    store.validate();
    return new VolumeOptions(
        EngineOptions.DEFAULTS.withRetryBudget(store.retryBudget()),
        MetaOptions.forTool(true),
        store.options(),
        BlockOptions.defaults().with(cache.options()).with(group.options()));
  }

  public MetricsOptions metricsOptions() throws FsException {
    return metrics.options();
  }
}
