package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.StoreOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a mount uses the object store. */
final class StoreFlags {
  private static final StoreOptions DEFAULTS = StoreOptions.defaults();

  @Option(
      names = "--storage",
      paramLabel = "KIND",
      description = "Use this kind of storage, not the setting's.")
  @Nullable String storage;

  @Option(
      names = "--bucket",
      paramLabel = "URL",
      description = "Reach the bucket at this address, not the setting's.")
  @Nullable String bucket;

  @Option(
      names = "--storage-class",
      paramLabel = "CLASS",
      description = "The storage class of this client's uploads.")
  @Nullable String storageClass;

  @Option(
      names = "--tag",
      paramLabel = "KEY=VALUE",
      description = "The object tag of this client's uploads.")
  @Nullable String tag;

  @Option(
      names = "--get-timeout",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "For one download. Default: 60s.")
  Duration getTimeout = DEFAULTS.getTimeout();

  @Option(
      names = "--put-timeout",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "For one upload or deletion. Default: 60s.")
  Duration putTimeout = DEFAULTS.putTimeout();

  @Option(
      names = "--io-retries",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description =
          "Ride out an outage of the store or the engine for N times 30 seconds. Default: 10.")
  int retries = 10;

  @Option(
      names = "--max-uploads",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description = "Concurrent uploads. Default: 64.")
  int maxUploads = DEFAULTS.maxUploads();

  @Option(
      names = "--max-downloads",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description = "Concurrent downloads. Default: 200.")
  int maxDownloads = DEFAULTS.maxDownloads();

  @Option(
      names = "--max-deletes",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description = "Concurrent deletions; 0 to never delete objects. Default: 10.")
  int maxDeletes = DEFAULTS.maxDeletes();

  @Option(
      names = "--upload-limit",
      paramLabel = "MBPS",
      converter = OptionValues.Megabits.class,
      description = "Megabits per second; 0 for no limit. Default: the setting's.")
  @Nullable Long uploadLimit;

  @Option(
      names = "--download-limit",
      paramLabel = "MBPS",
      converter = OptionValues.Megabits.class,
      description = "Megabits per second; 0 for no limit. Default: the setting's.")
  @Nullable Long downloadLimit;

  @Option(names = "--check-storage", description = "Test the bucket before mounting.")
  boolean check;

  void validate() throws FsException {
    if (getTimeout.isZero() || putTimeout.isZero()) {
      throw new FsException(Errno.EINVAL, "--get-timeout and --put-timeout must be more than 0");
    }
    if (maxUploads == 0 || maxDownloads == 0) {
      throw new FsException(Errno.EINVAL, "--max-uploads and --max-downloads must be at least 1");
    }
  }

  Duration retryBudget() {
    return Duration.ofSeconds(30L * Math.min(retries, 1_000_000));
  }

  StoreOptions options() {
    Map<String, String> overrides = new HashMap<>();
    BiConsumer<String, @Nullable Object> override =
        (field, value) -> {
          if (value != null && !value.toString().isBlank()) {
            overrides.put(field, value.toString().strip());
          }
        };
    override.accept("Storage", storage);
    override.accept("Bucket", bucket);
    override.accept("StorageClass", storageClass);
    override.accept("Tag", tag);
    override.accept("UploadLimit", uploadLimit);
    override.accept("DownloadLimit", downloadLimit);
    return new StoreOptions(
        Map.copyOf(overrides),
        getTimeout,
        putTimeout,
        retryBudget(),
        maxUploads,
        maxDownloads,
        maxDeletes,
        DEFAULTS.environment());
  }
}
