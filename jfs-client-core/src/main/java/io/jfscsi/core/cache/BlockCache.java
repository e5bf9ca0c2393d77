package io.jfscsi.core.cache;

import io.jfscsi.core.store.Buffer;
import java.lang.foreign.MemorySegment;
import java.util.UUID;

/** Local copies of blocks. A cache never fails: what it cannot keep or read is a miss. */
public interface BlockCache extends AutoCloseable {
  /** Fills the segment from an offset in a block. After a miss its content is undefined. */
  boolean read(Block block, int offset, MemorySegment into);

  boolean contains(Block block);

  /**
   * Retains the buffer and keeps its block without making the caller wait. Returns false if the
   * cache is behind.
   */
  boolean offer(Block block, Buffer data);

  /** As {@link #offer}, but on the caller's thread. Returns whether the block is now cached. */
  boolean put(Block block, Buffer data);

  void remove(Block block);

  /** The same for as long as the content lasts. */
  UUID identity();

  long blocks();

  long bytes();

  @Override
  void close();
}
