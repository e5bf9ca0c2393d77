package io.jfscsi.core.block;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.BlockCache;
import io.jfscsi.core.cache.DiskCache;
import io.jfscsi.core.cache.MemoryCache;
import io.jfscsi.core.cache.Staging;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.store.ObjectStore;
import java.lang.foreign.MemorySegment;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds each block in the nearest place that has it: the read buffer, the cache, staging, the cache
 * group, the store.
 */
final class CachedBlocks implements BlockStore {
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
  private static final MemorySegment NOTHING = MemorySegment.NULL;

  private final int blockBytes;
  private final BlockOptions options;
  private final boolean caching;
  private final BlockObjects objects;
  private final BlockCache cache;
  private final ReadBuffer buffer;
  private final @Nullable Writeback writeback;
  private final PartialReads partialReads = new PartialReads();

  CachedBlocks(Setting setting, ObjectStore store, BlockOptions options, Clock clock)
      throws FsException {
    this.options = options;
    blockBytes = setting.blockSizeBytes();
    if (blockBytes <= 0 || blockBytes > Block.MAX_BYTES) {
      throw new FsException(
          Errno.ENOTSUP,
          "a block size of " + setting.number("BlockSize") + " KiB is not supported");
    }
    caching = options.cache().sizeBytes() > 0;
    objects = new BlockObjects(setting, store);
    buffer = new ReadBuffer(options.readBufferBytes(), blockBytes);
    if (options.cache().onDisk()) {
      var disk = new DiskCache(setting, options.cache(), options.readBufferBytes() / 2, clock);
      cache = disk;
      writeback =
          new Writeback(
              new Staging(disk), objects, options.writeback(), _ -> !options.partialOnly(), clock);
      try {
        writeback.start();
      } catch (FsException e) {
        close();
        throw e;
      }
    } else {
      cache = new MemoryCache(options.cache(), clock);
      writeback = null;
    }
    if (caching) {
      Metrics.gauge("blockcache_blocks", "Blocks in the cache", cache::blocks);
      Metrics.gauge("blockcache_bytes", "Size of the cache's content", cache::bytes);
    }
  }

  @Override
  public int blockSizeBytes() {
    return blockBytes;
  }

  @Override
  public String key(Block block) {
    return objects.key(block);
  }

  @Override
  public void upload(Block block, MemorySegment data, int tier) throws FsException {
    prepare(block, data);
    if (writeback != null && writeback.stage(block, data, tier)) {
      return;
    }
    objects.put(block, data, tier);
    if (caching && (block.sizeBytes() < blockBytes || options.cacheLargeWrites())) {
      try (Buffer copy = Buffer.copyOf(data)) {
        cache.offer(block, copy);
      }
    }
  }

  @Override
  public void uploadDirect(Block block, MemorySegment data, int tier) throws FsException {
    prepare(block, data);
    objects.put(block, data, tier);
  }

  private void prepare(Block block, MemorySegment data) {
    if (data.byteSize() != block.sizeBytes()) {
      throw new IllegalArgumentException(data.byteSize() + " bytes are not block " + block);
    }
    // A database that was restored from a backup hands out ids again.
    evict(block);
  }

  @Override
  public void read(Block block, int offset, MemorySegment into) throws FsException {
    Objects.checkFromIndexSize(offset, into.byteSize(), block.sizeBytes());
    if (into.byteSize() == 0
        || buffer.readIfPresent(block, offset, into)
        || readLocal(block, offset, into)) {
      return;
    }
    try {
      fetch(block, offset, into);
    } catch (FsException e) {
      if (e.errno() != Errno.ENOENT || writeback == null) {
        throw e;
      }
      // Another process with this cache directory may have staged the block, or just uploaded it.
      if (!writeback.adopt(block)) {
        throw e;
      }
      if (!readLocal(block, offset, into)) {
        fetch(block, offset, into);
      }
    }
  }

  private boolean readLocal(Block block, int offset, MemorySegment into) throws FsException {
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
    if (!objects.hasRanges()
        || length == block.sizeBytes()
        || (caching && (block.sizeBytes() <= SMALL_BYTES || length >= block.sizeBytes() / 2))) {
      buffer.read(
          block, offset, into, length < block.sizeBytes() / 4 ? this::loadAndKeep : this::load);
      return;
    }
    countMiss(length);
    objects.getRange(block, offset, into);
    if (caching && options.promote() && partialReads.add(block, length)) {
      buffer.prefetch(block, this::loadAndKeep);
    }
  }

  private void load(Block block, Buffer into) throws FsException {
    load(block, into, !options.partialOnly() || block.sizeBytes() < blockBytes);
  }

  private void load(Block block, Buffer into, boolean keep) throws FsException {
    // The block may have arrived, and left the read buffer, since the caller looked.
    if (!readLocal(block, 0, into.memory())) {
      countMiss(block.sizeBytes());
      objects.get(block, into.memory());
      if (keep && caching) {
        cache.offer(block, into);
      }
    }
  }

  private void loadAndKeep(Block block, Buffer into) throws FsException {
    load(block, into, true);
  }

  private static void countMiss(long bytes) {
    MISSES.increment();
    MISS_BYTES.add((double) bytes);
  }

  @Override
  public boolean prefetch(Block block) {
    return isCached(block) || buffer.prefetch(block, this::load);
  }

  @Override
  public long readBufferBytes() {
    return options.readBufferBytes();
  }

  @Override
  public void warm(Block block) throws FsException {
    if (!caching) {
      throw new FsException(Errno.ENOTSUP, "this mount has no cache");
    }
    if (isCached(block)) {
      return;
    }
    buffer.forget(block);
    buffer.read(
        block,
        0,
        NOTHING,
        (_, into) -> {
          load(block, into, false);
          cache.put(block, into);
        });
    buffer.forget(block);
    if (!isCached(block)) {
      throw new FsException(Errno.ENOSPC, "the cache has no room for block " + block);
    }
  }

  @Override
  public void evict(Block block) {
    buffer.forget(block);
    cache.remove(block);
  }

  @Override
  public boolean isCached(Block block) {
    return cache.contains(block) || (writeback != null && writeback.contains(block));
  }

  @Override
  public boolean deleting() {
    return options.deleting();
  }

  @Override
  public void deleteSlices(List<StoredSlice> slices) throws FsException {
    if (!deleting()) {
      throw new FsException(Errno.EPERM, "this client does not delete objects");
    }
    List<Block> blocks =
        slices.stream()
            .flatMap(slice -> Block.ofSlice(slice.id(), slice.sizeBytes(), blockBytes).stream())
            .toList();
    for (Block block : blocks) {
      if (writeback != null) {
        writeback.cancel(block);
      }
      evict(block);
    }
    objects.delete(blocks);
  }

  @Override
  public int stagedBlocks() {
    return writeback == null ? 0 : writeback.blocks();
  }

  @Override
  public boolean drain(Duration timeout) throws FsException {
    return writeback == null || writeback.drain(timeout);
  }

  @Override
  public void joinGroup(Engine engine) throws FsException {
    if (!options.group().name().isEmpty()) {
      throw new FsException(Errno.ENOTSUP, "cache groups are not supported");
    }
  }

  @Override
  public void close() {
    if (writeback != null) {
      writeback.close();
    }
    buffer.close();
    cache.close();
  }
}
