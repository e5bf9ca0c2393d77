package io.jfscsi.core.block;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.BlockCache;
import io.jfscsi.core.group.CacheGroup;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Finds each block in the nearest place that has it: the read buffer, the cache, staging, the cache
 * group, the store.
 */
final class BlockReader implements CacheGroup.Share {
  private static final Metric.Counter HITS =
      Metrics.counter("blockcache_hits", "Reads served by the cache");
  private static final Metric.Counter HIT_BYTES =
      Metrics.counter("blockcache_hit_bytes", "Bytes served by the cache");
  private static final Metric.Counter MISSES =
      Metrics.counter("blockcache_miss", "Blocks, or parts of them, that had to be fetched");
  private static final Metric.Counter MISS_BYTES =
      Metrics.counter("blockcache_miss_bytes", "Bytes that had to be fetched");
  // A block this small costs little more than a request for a part of it.
  private static final int SMALL_BYTES = 256 << 10;

  private final int blockBytes;
  private final BlockOptions options;
  private final boolean caching;
  private final BlockObjects objects;
  private final BlockCache cache;
  private final ReadBuffer buffer;
  private final @Nullable Writeback writeback;
  private final PartialReads partialReads = new PartialReads();
  private volatile @Nullable CacheGroup group;

  BlockReader(
      int blockBytes,
      BlockOptions options,
      BlockObjects objects,
      BlockCache cache,
      @Nullable Writeback writeback) {
    this.blockBytes = blockBytes;
    this.options = options;
    this.objects = objects;
    this.cache = cache;
    this.writeback = writeback;
    caching = options.cache().sizeBytes() > 0;
    buffer = new ReadBuffer(options.readBufferBytes(), blockBytes);
  }

  void join(Engine engine, String volumeUuid, byte[] keyDigest) throws FsException {
    group = CacheGroup.join(engine, volumeUuid, options.group(), keyDigest, this);
  }

  void read(Block block, int offset, MemorySegment into) throws FsException {
    if (buffer.readIfPresent(block, offset, into) || readLocal(block, offset, into)) {
      return;
    }
    try {
      fetch(block, offset, into);
    } catch (FsException e) {
      // Another process with this cache directory may have staged the block.
      if (e.errno() != Errno.ENOENT || writeback == null || !writeback.adopt(block)) {
        throw e;
      }
      if (!readLocal(block, offset, into)) {
        fetch(block, offset, into);
      }
    }
  }

  boolean prefetch(Block block) {
    return isCached(block) || buffer.prefetch(block, this::load, true);
  }

  @Override
  public boolean isCached(Block block) {
    return cache.contains(block) || (writeback != null && writeback.contains(block));
  }

  @Override
  public boolean readLocal(Block block, int offset, MemorySegment into) throws FsException {
    boolean hit =
        cache.read(block, offset, into)
            || (writeback != null && writeback.read(block, offset, into));
    if (hit) {
      HITS.increment();
      HIT_BYTES.add((double) into.byteSize());
    }
    return hit;
  }

  private void fetch(Block block, int offset, MemorySegment into) throws FsException {
    long length = into.byteSize();
    CacheGroup peers = group;
    if (length == block.sizeBytes() || (peers != null && peers.owns(block))) {
      buffer.read(block, offset, into, this::load);
    } else if (peers != null && peers.read(block, offset, into)) {
      countPart(block, length, !peers.isSharing());
    } else if (caching && (block.sizeBytes() <= SMALL_BYTES || length >= block.sizeBytes() / 2)) {
      buffer.read(block, offset, into, this::load);
    } else if (objects.hasRanges()) {
      objects.getRange(block, offset, into);
      countPart(block, length, true);
    } else {
      buffer.read(block, offset, into, this::loadAndKeep);
    }
  }

  private void countPart(Block block, long length, boolean promotable) {
    countMiss(length);
    if (promotable && caching && options.promote() && partialReads.add(block, length)) {
      buffer.prefetch(block, this::loadAndKeep, false);
    }
  }

  private void load(Block block, Buffer into) throws FsException {
    load(block, into, !options.partialOnly() || block.sizeBytes() < blockBytes);
  }

  private void loadAndKeep(Block block, Buffer into) throws FsException {
    load(block, into, true);
  }

  private void load(Block block, Buffer into, boolean keep) throws FsException {
    CacheGroup peers = group;
    if (peers != null && peers.owns(block)) {
      loadOwned(block, into);
    }
    // The block may have arrived, and left the read buffer, since the caller looked.
    else if (!readLocal(block, 0, into.memory())) {
      countMiss(block.sizeBytes());
      boolean borrowed = peers != null && peers.read(block, 0, into.memory());
      if (!borrowed) {
        objects.get(block, into.memory());
      }
      // With one copy of each block, a group holds as much as all its caches together.
      if (keep && caching && !(borrowed && options.group().sharing())) {
        cache.offer(block, into);
      }
    }
  }

  /** Others rely on this copy, so it waits for a disk that is behind rather than be dropped. */
  private void loadOwned(Block block, Buffer into) throws FsException {
    if (!readLocal(block, 0, into.memory())) {
      countMiss(block.sizeBytes());
      fetchOwned(block, into);
      if (!cache.offer(block, into)) {
        cache.put(block, into);
      }
    }
  }

  private void fetchOwned(Block block, Buffer into) throws FsException {
    if (!(group instanceof CacheGroup peers && peers.inherit(block, into.memory()))) {
      objects.get(block, into.memory());
    }
  }

  private static void countMiss(long bytes) {
    MISSES.increment();
    MISS_BYTES.add((double) bytes);
  }

  void warm(Block block) throws FsException {
    if (!(group instanceof CacheGroup peers && peers.warm(block))) {
      keep(block);
    }
  }

  boolean isWarm(Block block) {
    return isCached(block) || (group instanceof CacheGroup peers && peers.isWarm(block));
  }

  void cool(Block block) {
    evict(block);
    if (group instanceof CacheGroup peers) {
      peers.evict(block);
    }
  }

  @Override
  public void keep(Block block) throws FsException {
    if (!caching) {
      throw new FsException(Errno.ENOTSUP, "this mount has no cache");
    }
    if (!isCached(block)) {
      buffer.forget(block);
      buffer.serve(
          block,
          0,
          MemorySegment.NULL,
          (_, into) -> {
            fetchOwned(block, into);
            cache.put(block, into);
          });
      buffer.forget(block);
      if (!isCached(block)) {
        throw new FsException(Errno.ENOSPC, "the cache has no room for block " + block);
      }
    }
  }

  @Override
  public void serve(Block block, int offset, MemorySegment into) throws FsException {
    if (!buffer.readIfPresent(block, offset, into) && !readLocal(block, offset, into)) {
      buffer.serve(block, offset, into, this::loadOwned);
    }
  }

  @Override
  public long sizeBytes() {
    return options.cache().sizeBytes();
  }

  @Override
  public long seat() {
    return cache.identity().getLeastSignificantBits();
  }

  @Override
  public void evict(Block block) {
    buffer.forget(block);
    cache.remove(block);
  }

  void close() {
    if (group instanceof CacheGroup peers) {
      peers.close();
    }
    buffer.close();
  }
}
