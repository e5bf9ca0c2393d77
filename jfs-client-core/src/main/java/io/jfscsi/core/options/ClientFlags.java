package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.block.WritebackOptions;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.metrics.MetricsOptions;
import io.jfscsi.core.volume.VolumeOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Everything that a mount can be told, as one picocli mixin with JuiceFS's names. */
public final class ClientFlags {
  public static final long MIN_BUFFER_BYTES = 32 * OptionValues.MIB;

  @Mixin FuseFlags fuse = new FuseFlags();
  @Mixin MetaFlags meta = new MetaFlags();
  @Mixin StoreFlags store = new StoreFlags();
  @Mixin CacheFlags cache = new CacheFlags();
  @Mixin WritebackFlags writeback = new WritebackFlags();
  @Mixin GroupFlags group = new GroupFlags();
  @Mixin MetricsFlags metrics = new MetricsFlags();
  @Mixin ForeignFlags foreign = new ForeignFlags();

  @Option(
      names = "--buffer-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description = "Memory for reads and writes together, at least 32M. Default: 300M.")
  long bufferBytes = 300 * OptionValues.MIB;

  @Option(
      names = "--max-readahead",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description =
          "How far to read ahead of one stream; 0 for not at all. Default: a third of --buffer-size.")
  @Nullable Long readaheadBytes;

  @Option(
      names = "--prefetch",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description = "0: never fetch a whole block because of reads of its parts. Default: 1.")
  int prefetch = 1;

  /** Parses and checks arguments that hold nothing but these flags. */
  public static ClientFlags parse(List<String> arguments) throws FsException {
    var flags = new ClientFlags();
    try {
      new CommandLine(flags)
          .setExpandAtFiles(false)
          .setOverwrittenOptionsAllowed(true)
          .setInterpolateVariables(false)
          .parseArgs(arguments.toArray(String[]::new));
    } catch (CommandLine.UnmatchedArgumentException e) {
      throw FuseOptions.unknown(e.getUnmatched().getFirst());
    } catch (CommandLine.ParameterException e) {
      throw new FsException(Errno.EINVAL, Redaction.clean(String.valueOf(e.getMessage())));
    }
    flags.validate();
    return flags;
  }

  /** Fails with EINVAL or ENOTSUP, naming the flag, if a mount cannot do what these flags ask. */
  public void validate() throws FsException {
    foreign.refuse();
    fuse.validate();
    meta.validate();
    store.validate();
    group.validate(cache.options());
    var _ = metricsOptions();
  }

  /** One line, for the log, about each flag that has no effect or another than it says. */
  public List<String> notices() {
    List<String> notices = new ArrayList<>(foreign.notices());
    if (fuse.options().writebackCache()) {
      notices.add("-o writeback_cache is ignored: the kernel would miss other clients' appends");
    }
    if (fuse.options().has("async_dio")) {
      notices.add("-o async_dio is ignored: the parts of a large append would arrive out of order");
    }
    if (fuse.options().has("debug")) {
      notices.add("-o debug is ignored: read the mount's .accesslog to see its requests");
    }
    if (bufferBytes < MIN_BUFFER_BYTES) {
      notices.add("--buffer-size is raised to its minimum of 32M");
    }
    if (writeback.enabled && !cache.options().onDisk()) {
      notices.add("--writeback is ignored: it needs a disk cache");
    }
    if (!writeback.enabled && writeback.isTuned()) {
      notices.add("--upload-delay and --upload-hours are ignored without --writeback");
    }
    return notices;
  }

  public VolumeOptions volumeOptions() throws FsException {
    validate();
    CacheOptions caching = cache.options();
    // Half of the buffer is for writes, a third for reads, and a sixth for blocks on their way into
    // the cache.
    var blocks =
        new BlockOptions(
            bufferBytes() / 3,
            prefetch > 0,
            cache.partialOnly,
            cache.largeWrites,
            store.maxDeletes > 0,
            caching,
            writeback() ? writeback.options() : WritebackOptions.off(),
            group.options());
    return new VolumeOptions(
        EngineOptions.DEFAULTS.withRetryBudget(store.retryBudget()),
        meta.options(fuse),
        store.options(),
        blocks);
  }

  public MetricsOptions metricsOptions() throws FsException {
    return metrics.options();
  }

  public FuseFlags fuse() {
    return fuse;
  }

  public long bufferBytes() {
    return Math.max(bufferBytes, MIN_BUFFER_BYTES);
  }

  /** The share of the buffer that holds data not yet uploaded. */
  public long writeBufferBytes() {
    return bufferBytes() / 2;
  }

  public long maxReadaheadBytes() {
    return readaheadBytes == null ? bufferBytes() / 3 : readaheadBytes;
  }

  public String subdir() {
    return meta.subdir;
  }

  public boolean readOnly() {
    return meta.isReadOnly(fuse);
  }

  /** Zero for no backups. */
  public Duration backupInterval() {
    return meta.backupInterval;
  }

  public boolean backupSkipsTrash() {
    return meta.backupSkipsTrash;
  }

  public boolean cleansCache() {
    return cache.clean && cache().onDisk();
  }

  public boolean checkStorage() {
    return store.check;
  }

  public CacheOptions cache() {
    return cache.options();
  }

  public boolean writeback() {
    return writeback.enabled && cache.options().onDisk();
  }
}
