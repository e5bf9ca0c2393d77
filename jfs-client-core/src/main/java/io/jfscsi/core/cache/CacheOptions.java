package io.jfscsi.core.cache;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The local cache.
 *
 * @param directories paths or globs; the single entry {@code memory} keeps blocks in RAM
 * @param sizeBytes split evenly over the directories; 0 turns the cache off
 * @param maxItems 0 for no limit but the disk's free inodes
 * @param freeRatio the share of the disk's space and inodes to leave free
 * @param scanInterval how often the index is rebuilt from the disk; zero for only at the start
 * @param expiry blocks unused for this long are dropped; zero for never
 */
public record CacheOptions(
    List<String> directories,
    long sizeBytes,
    long maxItems,
    double freeRatio,
    int fileMode,
    Verification verification,
    Eviction eviction,
    Duration scanInterval,
    Duration expiry) {
  public static final String MEMORY = "memory";

  /** Which reads of a cache file are checked against its checksums. */
  public enum Verification {
    NONE,
    /** Reads of a whole block. */
    FULL,
    /** The 32 KiB pieces that lie inside a read. */
    SHRINK,
    /** Every piece that a read touches. */
    EXTEND
  }

  /** What makes room in a full cache. */
  public enum Eviction {
    NONE,
    TWO_RANDOM,
    LRU
  }

  public static CacheOptions off() {
    return in(MEMORY, 0);
  }

  public static CacheOptions in(String directory, long sizeBytes) {
    return new CacheOptions(
        List.of(directory),
        sizeBytes,
        0,
        0.1,
        0600,
        Verification.EXTEND,
        Eviction.TWO_RANDOM,
        Duration.ofHours(1),
        Duration.ZERO);
  }

  /** The limits of one of several directories. */
  CacheOptions shareOf(int count) {
    return new CacheOptions(
        directories,
        sizeBytes / count,
        Math.ceilDiv(maxItems, count),
        freeRatio,
        fileMode,
        verification,
        eviction,
        scanInterval,
        expiry);
  }

  long itemLimit() {
    return maxItems > 0 ? maxItems : Long.MAX_VALUE;
  }

  /** How often expiry and free space are checked. */
  Duration tidyInterval() {
    return Stream.of(Duration.ofSeconds(10), expiry, scanInterval)
        .filter(Duration::isPositive)
        .min(Comparator.naturalOrder())
        .orElseThrow()
        .plusMillis(1);
  }

  public boolean onDisk() {
    return sizeBytes > 0 && !directories.equals(List.of(MEMORY));
  }
}
