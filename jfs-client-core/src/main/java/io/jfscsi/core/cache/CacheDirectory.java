package io.jfscsi.core.cache;

import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.InstantSource;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One directory of the disk cache, with its share of the limits and a thread that writes and tidies
 * it.
 */
final class CacheDirectory {
  private static final Metric.Counter WRITES =
      Metrics.counter("blockcache_writes", "Blocks written to the cache");
  private static final Metric.Counter DROPS =
      Metrics.counter("blockcache_drops", "Blocks not cached because the disk was behind");

  final BlockFolder staging;
  final DiskHealth health;
  final CacheOptions options;
  private final Path root;
  private final BlockFolder raw;
  private final InstantSource clock;
  private final long backlogLimit;
  private final OpenFiles files;
  private final CacheIndex<Boolean> index;
  private final ScheduledExecutorService worker;
  private final Map<Block, Buffer> backlog = new ConcurrentHashMap<>();
  private final AtomicLong backlogBytes = new AtomicLong();
  // Staged blocks and writes in progress: on the disk, but not in the index.
  private final AtomicLong reservedBytes = new AtomicLong();
  private final CountDownLatch scanned = new CountDownLatch(1);
  private final Allowance allowance = new Allowance();
  private long scanMillis;

  /** The options hold this directory's share of the limits. */
  CacheDirectory(
      Path root, boolean hashPrefix, CacheOptions options, long backlogLimit, InstantSource clock) {
    this.root = root;
    this.options = options;
    this.backlogLimit = backlogLimit;
    this.clock = clock;
    raw = new BlockFolder(root.resolve("raw"), hashPrefix);
    staging = new BlockFolder(root.resolve("rawstaging"), hashPrefix);
    health = new DiskHealth(root, clock);
    files = new OpenFiles(raw, options.verification());
    index = new CacheIndex<>(options, clock, item -> discard(item.block));
    worker =
        Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("cache-writer").factory());
    var _ =
        worker.scheduleWithFixedDelay(
            this::tidy, 0, options.tidyInterval().toMillis(), TimeUnit.MILLISECONDS);
  }

  boolean read(Block block, int offset, MemorySegment into) {
    Buffer waiting = backlog.get(block);
    if (waiting != null && waiting.copyTo(offset, into)) {
      return true;
    }
    if ((index.use(block) == null && !awaitsScan(block)) || !health.isUsable()) {
      return false;
    }
    boolean read = health.attempt(block, () -> files.read(block, offset, into));
    if (!read && !Thread.currentThread().isInterrupted()) {
      remove(block);
    }
    return read;
  }

  boolean contains(Block block) {
    return backlog.containsKey(block)
        || (index.contains(block) && health.isUsable())
        || awaitsScan(block);
  }

  /** A large cache takes a while to scan, and serves meanwhile. */
  private boolean awaitsScan(Block block) {
    return scanned.getCount() > 0 && health.isUsable() && Files.exists(raw.path(block));
  }

  boolean offer(Block block, Buffer data) {
    long bytes = Buffer.capacityFor(block.sizeBytes());
    if (backlogBytes.addAndGet(bytes) > backlogLimit || !data.retain()) {
      backlogBytes.addAndGet(-bytes);
      DROPS.increment();
      return false;
    }
    Runnable release =
        () -> {
          backlog.remove(block, data);
          backlogBytes.addAndGet(-bytes);
          data.close();
        };
    backlog.put(block, data);
    try {
      worker.execute(() -> {
        try {
          // A block that was removed while it waited, or while it was written, must not come back.
          if (backlog.containsKey(block) && put(block, data) && !backlog.containsKey(block)) {
            index.remove(block);
          }
        } finally {
          release.run();
        }
      });
      return true;
    } catch (RejectedExecutionException closed) {
      release.run();
      return false;
    }
  }

  boolean put(Block block, Buffer data) {
    try {
      scanned.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
    if (index.contains(block)) {
      return true;
    }
    if (!health.isUsable() || !reserve(block, false)) {
      return false;
    }
    boolean written =
        health.attempt(
            block, () -> CacheFile.write(raw.path(block), data.memory(), 0, false, options));
    if (written) {
      index.add(block, CacheFile.diskBytes(block), true, clock.millis());
      WRITES.increment();
    }
    release(block);
    return written;
  }

  /**
   * Makes room for a block's file. Staging may use half of the space that is otherwise kept free.
   */
  boolean reserve(Block block, boolean forStaging) {
    long bytes = CacheFile.diskBytes(block);
    boolean fits =
        reservedBytes.addAndGet(bytes) <= options.sizeBytes()
            && makeRoom(bytes, 1, options.freeRatio() / (forStaging ? 2 : 1));
    if (!fits) {
      release(block);
    }
    return fits;
  }

  /** Counts a staged file that is already there. */
  void charge(Block block) {
    reservedBytes.addAndGet(CacheFile.diskBytes(block));
  }

  void release(Block block) {
    reservedBytes.addAndGet(-CacheFile.diskBytes(block));
  }

  private boolean makeRoom(long bytes, int items, double freeRatio) {
    if (items > 0
        && allowance.spend(bytes)
        && index.bytes() + reservedBytes.get() <= options.sizeBytes()
        && index.size() < options.itemLimit()) {
      return true;
    }
    var fits = new AtomicBoolean();
    health.attempt(
        "free space",
        () -> {
          if (!Files.isDirectory(root)) {
            CacheFile.createFolderOf(raw.root(), options.fileMode());
          }
          DiskSpace disk = DiskSpace.of(root);
          allowance.renew(
              disk.spareBytes(options.freeRatio()) - bytes, disk.spareInodes(options.freeRatio()));
          fits.set(
              index.shrinkTo(
                  Math.min(
                      options.sizeBytes() - reservedBytes.get(),
                      index.bytes() + disk.spareBytes(freeRatio) - bytes),
                  Math.min(options.itemLimit(), index.size() + disk.spareInodes(freeRatio))
                      - items));
        });
    return fits.get();
  }

  /** Turns a staged file into a cached one. */
  void keepStaged(Block block) {
    Path target = raw.path(block);
    health.attempt(
        block,
        () -> {
          CacheFile.createFolderOf(target, options.fileMode());
          Files.move(staging.path(block), target, StandardCopyOption.ATOMIC_MOVE);
          index.add(block, CacheFile.diskBytes(block), true, clock.millis());
        });
  }

  void remove(Block block) {
    backlog.remove(block);
    if (awaitsScan(block)) {
      discard(block);
    }
    index.remove(block);
  }

  private void discard(Block block) {
    CacheFile.delete(raw.path(block));
    files.close(block);
  }

  private void tidy() {
    try {
      if (scanned.getCount() > 0
          || (options.scanInterval().isPositive()
              && clock.millis() - scanMillis >= options.scanInterval().toMillis())) {
        scan();
      }
    } finally {
      scanned.countDown();
    }
    index.expire();
    // An open file keeps its space even if somebody has deleted it.
    files.closeAll();
    if (index.size() > 0) {
      makeRoom(0, 0, options.freeRatio());
    }
  }

  private void scan() {
    scanMillis = clock.millis();
    Set<Block> missing = index.blocks();
    try {
      raw.scan((block, file) -> {
        missing.remove(block);
        index.add(
            block,
            CacheFile.diskBytes(block),
            true,
            Math.max(file.lastAccessTime().toMillis(), file.lastModifiedTime().toMillis()));
      });
      if (!Thread.currentThread().isInterrupted()) {
        missing.forEach(index::remove);
      }
    } catch (IOException e) {
      health.failed("scan", e);
    }
  }

  /** JuiceFS keeps the same kind of name in the same file. */
  UUID identity() {
    Path file = root.resolve(".lock");
    try {
      return UUID.fromString(Files.readString(file).strip());
    } catch (IOException | IllegalArgumentException missing) {
      UUID fresh = UUID.randomUUID();
      health.attempt(file, () -> Files.writeString(file, fresh.toString()));
      return fresh;
    }
  }

  long blocks() {
    return index.size();
  }

  long bytes() {
    return index.bytes();
  }

  /** Gives the backlog a moment to reach the disk. */
  void close() {
    worker.shutdown();
    try {
      if (!worker.awaitTermination(2, TimeUnit.SECONDS)) {
        backlog.clear();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    files.closeAll();
  }
}
