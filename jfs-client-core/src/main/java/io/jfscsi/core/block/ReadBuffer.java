package io.jfscsi.core.block;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.threads.Sweeper;
import io.jfscsi.core.threads.Workers;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Whole blocks that are arriving or have just arrived. However many readers want a block, it is
 * fetched once.
 */
final class ReadBuffer {
  private static final int MAX_PREFETCHES = 128;
  private static final int MAX_BLOCKS = 4096;
  private static final int SPENT_KEPT = 4;
  private static final Duration ABANDONED = Duration.ofSeconds(2);

  /** How long a block whose end has been read waits for requests that arrive out of order. */
  private static final Duration PASSED = Duration.ofMillis(20);

  private static final Duration IDLE = Duration.ofSeconds(5);

  interface Loader {
    void load(Block block, Buffer into) throws FsException;
  }

  private static final class Download {
    final Block block;
    final CountDownLatch ended = new CountDownLatch(1);
    volatile @Nullable Buffer data;
    volatile @Nullable FsException failure;
    long readBytes;
    long usedNanos;
    // Nobody is expected to read on in it, though not all of it was read.
    boolean passed;
    // Those who wait for the block or copy from it. It is not dropped under them.
    int readers;

    Download(Block block) {
      this.block = block;
    }

    long bytes() {
      return Buffer.capacityFor(block.sizeBytes());
    }

    boolean isUnused() {
      return data != null && readers == 0;
    }
  }

  private final long prefetchLimit;
  private final long limit;
  private final Map<Block, Download> downloads = new LinkedHashMap<>();
  private final Deque<Download> spent = new ArrayDeque<>();
  private final ExecutorService prefetchers =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("prefetch-", 0).factory());
  private final Sweeper sweeper = new Sweeper("read-buffer-sweeper", IDLE, this::dropIdle);
  private long usedBytes;
  private int prefetching;

  /** Readers who wait get a little more than the size, so that prefetching cannot starve them. */
  ReadBuffer(long sizeBytes, int blockBytes) {
    prefetchLimit = Math.max(sizeBytes, blockBytes);
    limit = prefetchLimit + Math.max(sizeBytes / 8, blockBytes);
  }

  /** Reads a block that is here or on its way, and returns false for any other. */
  boolean readIfPresent(Block block, int offset, MemorySegment into) throws FsException {
    Download download = join(block);
    return download != null && copy(download, offset, into);
  }

  /** Reads a block, and loads it on this thread unless another is doing so. */
  void read(Block block, int offset, MemorySegment into, Loader loader) throws FsException {
    read(block, offset, into, loader, limit);
  }

  /**
   * As {@link #read}, with room of its own: members whose buffers are full of requests to each
   * other must still answer.
   */
  void serve(Block block, int offset, MemorySegment into, Loader loader) throws FsException {
    read(block, offset, into, loader, limit + Math.max(prefetchLimit / 2, block.sizeBytes()));
  }

  private void read(Block block, int offset, MemorySegment into, Loader loader, long maxBytes)
      throws FsException {
    while (true) {
      var fresh = new Download(block);
      Download download = joinOrAdd(fresh, maxBytes);
      if (download.equals(fresh)) {
        load(fresh, loader);
      }
      if (copy(download, offset, into)) {
        return;
      }
    }
  }

  /**
   * Returns false if there is no room.
   *
   * @param awaited false for a block that is only on its way to the cache
   */
  boolean prefetch(Block block, Loader loader, boolean awaited) {
    var download = new Download(block);
    download.passed = !awaited;
    synchronized (this) {
      if (downloads.containsKey(block)) {
        return true;
      }
      if (prefetching >= MAX_PREFETCHES || !makeRoom(download, prefetchLimit, ABANDONED)) {
        return false;
      }
      add(download);
      prefetching++;
    }
    Runnable task =
        () -> {
          try {
            load(download, loader);
          } finally {
            synchronized (this) {
              prefetching--;
            }
          }
        };
    try {
      prefetchers.execute(task);
      return true;
    } catch (RejectedExecutionException closed) {
      end(download, null, new FsException(Errno.EIO, "the volume is closed"));
      return false;
    }
  }

  private synchronized @Nullable Download join(Block block) {
    Download download = downloads.get(block);
    if (download != null) {
      download.readers++;
    }
    return download;
  }

  private synchronized Download joinOrAdd(Download fresh, long maxBytes) throws FsException {
    while (true) {
      Download running = join(fresh.block);
      if (running != null) {
        return running;
      }
      if (makeRoom(fresh, maxBytes, ABANDONED) || makeRoom(fresh, maxBytes, Duration.ZERO)) {
        fresh.readers++;
        add(fresh);
        return fresh;
      }
      try {
        wait();
      } catch (InterruptedException e) {
        throw Workers.interrupted();
      }
    }
  }

  private void add(Download download) {
    downloads.put(download.block, download);
    usedBytes += download.bytes();
    sweeper.wake();
  }

  private void load(Download download, Loader loader) {
    Buffer buffer = null;
    Buffer loaded = null;
    FsException failure = null;
    try {
      buffer = Buffer.take(download.block.sizeBytes());
      loader.load(download.block, buffer);
      loaded = buffer;
    } catch (FsException e) {
      failure = e;
    } catch (RuntimeException e) {
      failure = new FsException(Errno.EIO, "cannot load block " + download.block + ": " + e, e);
    } finally {
      if (loaded == null && buffer != null) {
        buffer.close();
      }
      end(download, loaded, failure);
    }
  }

  private synchronized void end(
      Download download, @Nullable Buffer data, @Nullable FsException failure) {
    download.failure = failure;
    download.usedNanos = System.nanoTime();
    if (data == null) {
      drop(download);
    } else if (download.equals(downloads.get(download.block))) {
      download.data = data;
    } else {
      data.close();
    }
    download.ended.countDown();
    notifyAll();
  }

  /**
   * Returns false if the block must be asked for again: it was forgotten, or its loader was
   * interrupted.
   */
  private boolean copy(Download download, int offset, MemorySegment into) throws FsException {
    try {
      download.ended.await();
      FsException failure = download.failure;
      if (failure != null && failure.errno() != Errno.EINTR) {
        throw failure;
      }
      Buffer data = download.data;
      return data != null && data.copyTo(offset, into);
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    } finally {
      leave(download, offset, into.byteSize());
    }
  }

  /**
   * A block that was read to its end soon makes way, so that the next one gets memory that is still
   * warm.
   */
  private synchronized void leave(Download download, int offset, long bytes) {
    download.passed |= offset + bytes == download.block.sizeBytes();
    download.readers--;
    download.usedNanos = System.nanoTime();
    boolean unspent = download.readBytes < download.block.sizeBytes();
    download.readBytes += bytes;
    if (unspent && download.readBytes >= download.block.sizeBytes()) {
      spent.addLast(download);
      if (spent.size() > SPENT_KEPT) {
        dropIfUnused(spent.removeFirst());
      }
    }
    notifyAll();
  }

  private boolean makeRoom(Download wanted, long maxBytes, Duration unusedFor) {
    BooleanSupplier fits =
        () ->
            downloads.isEmpty()
                || (usedBytes + wanted.bytes() <= maxBytes && downloads.size() < MAX_BLOCKS);
    while (!fits.getAsBoolean() && !spent.isEmpty()) {
      dropIfUnused(spent.removeFirst());
    }
    dropUnused(unusedFor, fits);
    return fits.getAsBoolean();
  }

  private void dropUnused(Duration unusedFor, BooleanSupplier enough) {
    long now = System.nanoTime();
    for (Iterator<Download> all = downloads.values().iterator();
        !enough.getAsBoolean() && all.hasNext(); ) {
      Download download = all.next();
      long patience =
          Math.min(unusedFor.toNanos(), download.passed ? PASSED.toNanos() : Long.MAX_VALUE);
      if (download.isUnused() && now - download.usedNanos >= patience) {
        all.remove();
        free(download);
      }
    }
  }

  private synchronized boolean dropIdle() {
    dropUnused(IDLE, () -> false);
    return !downloads.isEmpty();
  }

  private void dropIfUnused(Download download) {
    if (download.isUnused()) {
      drop(download);
    }
  }

  private void drop(Download download) {
    if (downloads.remove(download.block, download)) {
      free(download);
    }
  }

  private void free(Download download) {
    usedBytes -= download.bytes();
    if (download.data instanceof Buffer data) {
      data.close();
    }
    notifyAll();
  }

  synchronized void forget(Block block) {
    if (downloads.get(block) instanceof Download download) {
      drop(download);
    }
  }

  synchronized void close() {
    prefetchers.shutdownNow();
    List.copyOf(downloads.values()).forEach(this::drop);
  }
}
