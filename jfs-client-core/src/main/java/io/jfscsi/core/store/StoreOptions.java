package io.jfscsi.core.store;

import java.time.Duration;
import java.util.Map;

/**
 * How one client uses the object store.
 *
 * @param overrides replace fields of the setting, by their names there ({@code Storage}, {@code
 *     Bucket}, {@code UploadLimit}, {@code DownloadLimit}), or tier 0's {@code StorageClass} and
 *     {@code Tag}
 * @param getTimeout for one request that reads
 * @param putTimeout for one request that writes or deletes
 * @param retryBudget how long a call keeps trying
 * @param maxDeletes 0 means that this client never deletes the blocks of a slice
 * @param environment variables such as {@code JFS_RSA_PASSPHRASE} and {@code AWS_REGION}
 */
public record StoreOptions(
    Map<String, String> overrides,
    Duration getTimeout,
    Duration putTimeout,
    Duration retryBudget,
    int maxUploads,
    int maxDownloads,
    int maxDeletes,
    Map<String, String> environment) {

  /** For a mount, which waits out an outage of five minutes. */
  public static StoreOptions defaults() {
    Duration minute = Duration.ofMinutes(1);
    return new StoreOptions(
        Map.of(), minute, minute, Duration.ofMinutes(5), 64, 200, 10, System.getenv());
  }

  /** For a check that somebody waits for: a store that cannot be reached is reported at once. */
  public StoreOptions failingFast() {
    return withPatience(Duration.ofSeconds(15), Duration.ofSeconds(2));
  }

  public StoreOptions withPatience(Duration timeout, Duration budget) {
    return new StoreOptions(
        overrides, timeout, timeout, budget, maxUploads, maxDownloads, maxDeletes, environment);
  }

  public StoreOptions withEnvironment(Map<String, String> variables) {
    return new StoreOptions(
        overrides,
        getTimeout,
        putTimeout,
        retryBudget,
        maxUploads,
        maxDownloads,
        maxDeletes,
        variables);
  }

  /** Leaves out the environment and the bucket's URL, which may hold secrets. */
  @Override
  public String toString() {
    return "store options with a retry budget of " + retryBudget;
  }
}
