package io.jfscsi.core.block;

import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.group.GroupOptions;

/**
 * How one client buffers and caches blocks.
 *
 * @param readBufferBytes off-heap memory for blocks that are arriving or were read ahead; it is
 *     taken on use and given back when idle
 * @param promote whether a block that is read in many small parts is then fetched whole
 * @param partialOnly cache only short blocks and those that are read in parts
 * @param cacheLargeWrites cache full blocks on write; short ones always are
 * @param deleting false if {@link BlockStore#deleteSlice} must leave objects alone
 */
public record BlockOptions(
    long readBufferBytes,
    boolean promote,
    boolean partialOnly,
    boolean cacheLargeWrites,
    boolean deleting,
    CacheOptions cache,
    WritebackOptions writeback,
    GroupOptions group) {

  /** With no cache, so that a tool leaves nothing on the local disk. */
  public static BlockOptions defaults() {
    return new BlockOptions(
        128 << 20,
        true,
        false,
        false,
        true,
        CacheOptions.off(),
        WritebackOptions.off(),
        GroupOptions.none());
  }

  public BlockOptions withReadBuffer(long bytes) {
    return new BlockOptions(
        bytes, promote, partialOnly, cacheLargeWrites, deleting, cache, writeback, group);
  }

  public BlockOptions with(CacheOptions other) {
    return new BlockOptions(
        readBufferBytes, promote, partialOnly, cacheLargeWrites, deleting, other, writeback, group);
  }

  public BlockOptions with(WritebackOptions other) {
    return new BlockOptions(
        readBufferBytes, promote, partialOnly, cacheLargeWrites, deleting, cache, other, group);
  }

  public BlockOptions with(GroupOptions other) {
    return new BlockOptions(
        readBufferBytes, promote, partialOnly, cacheLargeWrites, deleting, cache, writeback, other);
  }
}
