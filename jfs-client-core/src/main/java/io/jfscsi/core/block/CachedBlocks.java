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
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.store.ObjectStore;
import java.lang.foreign.MemorySegment;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The object store behind a local cache, with or without writeback. */
final class CachedBlocks implements BlockStore {
  private final int blockBytes;
  private final BlockOptions options;
  private final String volumeUuid;
  private final byte[] keyDigest;
  private final BlockObjects objects;
  private final BlockCache cache;
  private final BlockReader reader;
  private final @Nullable Writeback writeback;

  CachedBlocks(Setting setting, ObjectStore store, BlockOptions options, Clock clock)
      throws FsException {
    this.options = options;
    blockBytes = setting.blockSizeBytes();
    if (blockBytes <= 0 || blockBytes > Block.MAX_BYTES) {
      throw new FsException(
          Errno.ENOTSUP,
          "a block size of " + setting.number("BlockSize") + " KiB is not supported");
    }
    volumeUuid = setting.uuid();
    keyDigest = store.keyDigest();
    objects = new BlockObjects(setting, store);
    if (options.cache().onDisk()) {
      var disk = new DiskCache(setting, options.cache(), options.readBufferBytes() / 2, clock);
      cache = disk;
      writeback =
          new Writeback(
              new Staging(disk), objects, options.writeback(), !options.partialOnly(), clock);
      try {
        writeback.start();
      } catch (FsException e) {
        writeback.close();
        disk.close();
        throw e;
      }
    } else {
      cache = new MemoryCache(options.cache(), clock);
      writeback = null;
    }
    reader = new BlockReader(blockBytes, options, objects, cache, writeback);
    if (options.cache().sizeBytes() > 0) {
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
    if (options.cache().sizeBytes() > 0
        && (block.sizeBytes() < blockBytes || options.cacheLargeWrites())) {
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
    if (into.byteSize() > 0) {
      reader.read(block, offset, into);
    }
  }

  @Override
  public boolean prefetch(Block block) {
    return reader.prefetch(block);
  }

  @Override
  public long readBufferBytes() {
    return options.readBufferBytes();
  }

  @Override
  public void warm(Block block) throws FsException {
    reader.warm(block);
  }

  @Override
  public boolean isWarm(Block block) {
    return reader.isWarm(block);
  }

  @Override
  public void cool(Block block) {
    reader.cool(block);
  }

  @Override
  public void evict(Block block) {
    reader.evict(block);
  }

  @Override
  public boolean isCached(Block block) {
    return reader.isCached(block);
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
      reader.join(engine, volumeUuid, keyDigest);
    }
  }

  @Override
  public void close() {
    if (writeback != null) {
      writeback.close();
    }
    reader.close();
    cache.close();
  }
}
