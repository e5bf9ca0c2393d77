package io.jfscsi.core.options;

import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.cache.CacheOptions.Eviction;
import io.jfscsi.core.cache.CacheOptions.Verification;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The local block cache. */
final class CacheFlags {
  private static final CacheOptions DEFAULTS =
      CacheOptions.in(CacheOptions.MEMORY, 100 * OptionValues.GIB);
  private static final long DEFAULT_MEMORY_BYTES = 100 * OptionValues.MIB;

  @Option(
      names = "--cache-dir",
      paramLabel = "DIR[:DIR]",
      description =
          "Directories or globs, or 'memory'. Default: /var/jfsCache for root, else ~/.juicefs/cache.")
  String directories = "";

  @Option(
      names = "--cache-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description =
          "For all directories together; a bare number is MiB, and 0 is no cache. Default: 100G, in memory 100M.")
  @Nullable Long sizeBytes;

  @Option(
      names = "--cache-items",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description = "The most blocks to keep. Default: no limit.")
  int items;

  @Option(
      names = "--free-space-ratio",
      paramLabel = "RATIO",
      converter = OptionValues.Ratio.class,
      description = "The share of the disk's space and inodes to leave free. Default: 0.1.")
  double freeRatio = DEFAULTS.freeRatio();

  @Option(
      names = "--cache-mode",
      paramLabel = "MODE",
      converter = OptionValues.OctalMode.class,
      description = "Permissions of cache files. Default: 0600.")
  int mode = DEFAULTS.fileMode();

  @Option(
      names = "--cache-partial-only",
      description = "Cache only small files and blocks that are read at random.")
  boolean partialOnly;

  @Option(names = "--clean-cache", description = "Empty the disk cache after the unmount.")
  boolean clean;

  @Option(
      names = "--cache-large-write",
      description = "Also cache full blocks as they are written.")
  boolean largeWrites;

  @Option(
      names = "--verify-cache-checksum",
      paramLabel = "LEVEL",
      converter = Verifications.class,
      description = "none, full, shrink or extend (the default, which checks every read).")
  Verification verification = DEFAULTS.verification();

  @Option(
      names = "--cache-eviction",
      paramLabel = "POLICY",
      converter = Evictions.class,
      description = "2-random (the default), lru or none.")
  Eviction eviction = DEFAULTS.eviction();

  @Option(
      names = "--cache-scan-interval",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description =
          "How often the directories are read again; 0 for only at the start. Default: 1h.")
  Duration scanInterval = DEFAULTS.scanInterval();

  @Option(
      names = "--cache-expire",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "Drop blocks that are unused for this long. Default: never.")
  Duration expiry = DEFAULTS.expiry();

  static final class Verifications implements ITypeConverter<Verification> {
    @Override
    public Verification convert(String text) {
      return OptionValues.choice(text, Verification.class);
    }
  }

  static final class Evictions implements ITypeConverter<Eviction> {
    @Override
    public Eviction convert(String text) {
      return OptionValues.choice(text, Eviction.class);
    }
  }

  CacheOptions options() {
    String home = System.getProperty("user.home", "");
    List<String> paths =
        Arrays.stream(directories.split("[:,]", -1))
            .map(String::strip)
            .filter(path -> !path.isEmpty())
            .map(path -> path.startsWith("~/") ? home + path.substring(1) : path)
            .toList();
    if (paths.isEmpty()) {
      paths =
          List.of(
              "root".equals(System.getProperty("user.name"))
                  ? "/var/jfsCache"
                  : home + "/.juicefs/cache");
    }
    long fallback =
        paths.equals(List.of(CacheOptions.MEMORY)) ? DEFAULT_MEMORY_BYTES : DEFAULTS.sizeBytes();
    return new CacheOptions(
        paths,
        sizeBytes == null ? fallback : sizeBytes,
        items,
        freeRatio,
        mode,
        verification,
        eviction,
        atLeastASecond(scanInterval),
        atLeastASecond(expiry));
  }

  private static Duration atLeastASecond(Duration time) {
    return time.isPositive() && time.toSeconds() == 0 ? Duration.ofSeconds(1) : time;
  }
}
