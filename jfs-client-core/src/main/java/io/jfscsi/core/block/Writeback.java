package io.jfscsi.core.block;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.Staging;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.threads.Sweeper;
import io.jfscsi.core.threads.Workers;
import java.lang.foreign.MemorySegment;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stages blocks on the cache disk and uploads them when they are due, for as long as that takes.
 */
final class Writeback {
  private static final Logger LOG = LoggerFactory.getLogger(Writeback.class);
  private static final Metric.Counter DELAY =
      Metrics.counter(
          "staging_block_delay_seconds", "Total time that staged blocks waited for their upload");
  private static final int UPLOADERS = 32;
  private static final int UPLOADING_BYTES = 64 << 20;
  private static final Duration RETRY = Duration.ofSeconds(2);
  private static final Duration RESCAN = Duration.ofMinutes(1);

  private record Job(Block block, Instant staged, Instant due, int failures) {}

  private final Staging staging;
  private final BlockObjects objects;
  private final WritebackOptions options;
  private final boolean keepCached;
  private final Clock clock;
  private final Semaphore writes;
  private final Queue<Job> waiting = new PriorityQueue<>(Comparator.comparing(Job::due));
  private final Queue<Job> failed = new ArrayDeque<>();
  private final Set<Job> running = new HashSet<>();
  // Whether each block that is being uploaded was deleted meanwhile.
  private final Map<Block, Boolean> uploading = new HashMap<>();
  private final ExecutorService uploaders =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("writeback-", 0).factory());
  private final Sweeper timer =
      new Sweeper("writeback-timer", Duration.ofMillis(250), this::dispatch);
  private final Sweeper rescans = new Sweeper("writeback-scan", RESCAN, this::rescan);
  private long uploadingBytes;
  private int draining;
  private boolean closed;

  Writeback(
      Staging staging,
      BlockObjects objects,
      WritebackOptions options,
      boolean keepCached,
      Clock clock) {
    this.staging = staging;
    this.objects = objects;
    this.options = options;
    this.keepCached = keepCached;
    this.clock = clock;
    writes = new Semaphore(options.maxWrites() > 0 ? options.maxWrites() : Integer.MAX_VALUE);
  }

  /** Resumes what earlier processes left, even if this one stages nothing. */
  void start() throws FsException {
    staging.adoptAll(this::schedule);
    Metrics.gauge("staging_blocks", "Blocks that wait for their upload", staging::blocks);
    Metrics.gauge("staging_block_bytes", "Bytes that wait for their upload", staging::bytes);
    Metrics.gauge(
        "staging_oldest_seconds",
        "Age of the oldest block that waits for its upload",
        this::oldestSeconds);
    rescans.wake();
  }

  private synchronized double oldestSeconds() {
    return Stream.of(waiting, failed, running)
        .flatMap(Collection::stream)
        .filter(job -> staging.contains(job.block))
        .map(Job::staged)
        .min(Comparator.naturalOrder())
        .map(staged -> Duration.between(staged, clock.instant()).toMillis() / 1e3)
        .orElse(0.0);
  }

  /** Returns false if the caller must upload the block itself. */
  boolean stage(Block block, MemorySegment data, int tier) {
    if (!options.enabled()
        || (options.thresholdBytes() > 0 && block.sizeBytes() >= options.thresholdBytes())
        || !writes.tryAcquire()) {
      return false;
    }
    try {
      boolean staged = staging.add(block, data, tier);
      if (staged) {
        schedule(block, clock.instant());
      }
      return staged;
    } finally {
      writes.release();
    }
  }

  boolean read(Block block, int offset, MemorySegment into) throws FsException {
    return staging.read(block, offset, into).isPresent();
  }

  /** Looks for a block that another process staged after this one began. */
  boolean adopt(Block block) {
    if (staging.adopt(block)) {
      schedule(block, clock.instant());
    }
    return staging.contains(block);
  }

  boolean contains(Block block) {
    return staging.contains(block);
  }

  int blocks() {
    return staging.blocks();
  }

  void cancel(Block block) {
    synchronized (this) {
      if (!staging.contains(block) || uploading.replace(block, true) != null) {
        return;
      }
      staging.remove(block, false);
      notifyAll();
    }
  }

  private synchronized void schedule(Block block, Instant staged) {
    waiting.add(new Job(block, staged, staged.plus(options.delay()), 0));
    if (dispatch()) {
      timer.wake();
    }
  }

  /** Starts the uploads that are due and fit, and returns whether any remain. */
  private synchronized boolean dispatch() {
    Instant now = clock.instant();
    if (draining > 0 || options.uploadsIn(now.atZone(clock.getZone()).getHour())) {
      startDue(failed, now);
      startDue(waiting, draining > 0 ? Instant.MAX : now);
    }
    return !closed && !(waiting.isEmpty() && failed.isEmpty());
  }

  private void startDue(Queue<Job> jobs, Instant now) {
    while (!closed
        && uploading.size() < UPLOADERS
        && uploadingBytes < UPLOADING_BYTES
        && jobs.peek() instanceof Job job
        && !job.due.isAfter(now)) {
      jobs.remove();
      if (staging.contains(job.block) && uploading.putIfAbsent(job.block, false) == null) {
        uploadingBytes += job.block.sizeBytes();
        running.add(job);
        uploaders.execute(() -> run(job));
      }
    }
  }

  private void run(Job job) {
    Block block = job.block;
    boolean done = false;
    try {
      upload(block);
      done = true;
      DELAY.add(Duration.between(job.staged, clock.instant()).toMillis() / 1e3);
    } catch (FsException | RuntimeException e) {
      if (Integer.bitCount(job.failures + 1) == 1 && !uploaders.isShutdown()) {
        LOG.warn("Block {} stays staged: {}", block, e.getMessage());
      }
    }
    if (!finish(job, done, false)) {
      try {
        objects.delete(List.of(block));
      } catch (FsException e) {
        LOG.warn("Block {} is left for gc: {}", block, e.getMessage());
      }
      finish(job, done, true);
    }
  }

  private void upload(Block block) throws FsException {
    try (Buffer data = Buffer.take(block.sizeBytes())) {
      OptionalInt tier = staging.read(block, 0, data.memory());
      if (tier.isPresent()) {
        objects.put(block, data.memory(), tier.getAsInt());
      } else if (!objects.exists(block)) {
        LOG.error(
            "Block {} left the cache disk before its upload. Unless its file was deleted, data is lost",
            block);
      }
    }
  }

  /** Returns false if the block was deleted during its upload, and its object must go first. */
  private synchronized boolean finish(Job job, boolean done, boolean objectDeleted) {
    boolean deleted = uploading.getOrDefault(job.block, false);
    if (deleted && !objectDeleted) {
      return false;
    }
    uploading.remove(job.block);
    running.remove(job);
    uploadingBytes -= job.block.sizeBytes();
    if (done || deleted) {
      staging.remove(job.block, !deleted && keepCached);
    } else {
      failed.add(new Job(job.block, job.staged, clock.instant().plus(RETRY), job.failures + 1));
    }
    if (dispatch()) {
      timer.wake();
    }
    notifyAll();
    return true;
  }

  private boolean rescan() {
    if (uploaders.isShutdown()) {
      return false;
    }
    try {
      staging.adoptAll(this::schedule);
    } catch (FsException e) {
      LOG.warn("{}", e.getMessage());
    }
    return true;
  }

  boolean drain(Duration timeout) throws FsException {
    long start = System.nanoTime();
    long patience = TimeUnit.NANOSECONDS.convert(timeout);
    staging.adoptAll(this::schedule);
    synchronized (this) {
      draining++;
      try {
        dispatch();
        while (staging.blocks() > 0 && !closed && System.nanoTime() - start < patience) {
          TimeUnit.NANOSECONDS.timedWait(this, patience - (System.nanoTime() - start));
        }
        return staging.blocks() == 0;
      } catch (InterruptedException e) {
        throw Workers.interrupted();
      } finally {
        draining--;
      }
    }
  }

  synchronized void close() {
    closed = true;
    uploaders.shutdownNow();
    notifyAll();
  }
}
