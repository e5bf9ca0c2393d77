package io.jfscsi.core.block;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.store.ObjectStore;
import java.lang.foreign.MemorySegment;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;

/**
 * The blocks of one volume. Safe for many threads. Calls block and do their work on the caller's
 * thread where they can; none touches a segment after it has returned.
 *
 * <p>ENOENT means that the store has no such block, as after another client's compaction. A full
 * store gives ENOSPC, an interrupted thread EINTR, and all else EIO after the retry budget.
 */
public interface BlockStore extends AutoCloseable {
  /** Closing the result leaves the object store open. */
  static BlockStore open(Setting setting, ObjectStore store, BlockOptions options)
      throws FsException {
    return new CachedBlocks(setting, store, options, Clock.system(ZoneId.systemDefault()));
  }

  int blockSizeBytes();

  /** The key of a block's object. {@link Block#parse} is the reverse. */
  String key(Block block);

  /**
   * Returns once the block is in the store or, with writeback, on the cache disk. Safe to repeat
   * with the same bytes. Callers beyond the store's limit of uploads wait their turn.
   */
  void upload(Block block, MemorySegment data, int tier) throws FsException;

  /** Never stages and never caches: for compaction, whose sources are deleted afterwards. */
  void uploadDirect(Block block, MemorySegment data, int tier) throws FsException;

  /**
   * Fills the segment from an offset in a block: from memory, the cache or a download in flight, or
   * else with a request for no more than these bytes.
   */
  void read(Block block, int offset, MemorySegment into) throws FsException;

  /** As {@link #read}, from an offset in a slice and across its blocks. */
  default void readSlice(long id, int sizeBytes, int offset, MemorySegment into)
      throws FsException {
    for (int done = 0; done < into.byteSize(); ) {
      Block block = Block.at(id, sizeBytes, offset + done, blockSizeBytes());
      int within = (offset + done) % blockSizeBytes();
      int length = (int) Math.min(into.byteSize() - done, block.sizeBytes() - within);
      read(block, within, into.asSlice(done, length));
      done += length;
    }
  }

  /**
   * Starts fetching a block into the read buffer, unless it is there or cached already. Never waits
   * and is cheap to repeat.
   *
   * @return false if the read buffer is full of blocks that still wait for their reader
   */
  boolean prefetch(Block block);

  /** The size of the read buffer, which all readers' windows share. */
  long readBufferBytes();

  /** Returns once the block is in the cache, or in that of its owner in the cache group. */
  void warm(Block block) throws FsException;

  /** Whether {@link #warm} would have nothing to fetch. */
  boolean isWarm(Block block);

  /** As {@link #evict}, here and at the block's owner in the cache group. */
  void cool(Block block);

  /** Drops the local copy, unless it still waits for its upload. */
  void evict(Block block);

  boolean isCached(Block block);

  /** False if this client was told never to delete objects; a slice's records must then stay. */
  boolean deleting();

  /** Deletes a slice's objects and local copies. Safe to repeat. EPERM unless {@link #deleting}. */
  default void deleteSlice(long id, int sizeBytes) throws FsException {
    deleteSlices(List.of(new StoredSlice(id, sizeBytes)));
  }

  /** As {@link #deleteSlice}, with one request for up to 1,000 blocks. */
  void deleteSlices(List<StoredSlice> slices) throws FsException;

  /** How many blocks wait on the cache disk for their upload. */
  int stagedBlocks();

  /** Uploads staged blocks now, whatever their delay and hours; true if none is left in time. */
  boolean drain(Duration timeout) throws FsException;

  /** Joins the cache group, if the options name one. The engine must outlive this store. */
  void joinGroup(Engine engine) throws FsException;

  /** Staged blocks stay on the disk for the next start. */
  @Override
  void close();
}
