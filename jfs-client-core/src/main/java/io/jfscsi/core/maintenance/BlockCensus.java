package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.StoredSlice;
import java.util.function.LongConsumer;

/** One scan of all that names a block. */
final class BlockCensus {
  /** Why a block is stored. */
  enum Use {
    FILE,
    TRASH_HISTORY,
    BEING_DELETED,
    NONE
  }

  private final BlockSet inFiles = new BlockSet();
  private final BlockSet delayed = new BlockSet();
  private final BlockSet dying = new BlockSet();
  private final IdSet owners = new IdSet();
  private final int blockBytes;

  /**
   * With {@code trustCounts}, a slice that has references is in use even if the scan met no record
   * of it.
   */
  BlockCensus(Engine engine, int blockBytes, boolean trustCounts, LongConsumer progress)
      throws FsException {
    this.blockBytes = blockBytes;
    var deleted = new IdSet();
    Scans.forEach(engine, new Group.DeletedFiles(), (file, _) -> deleted.include(file.inode()));
    // In the order in which a slice passes through them, so that one that moves on is still met.
    Scans.forEach(
        engine,
        new Group.AllChunks(),
        (chunk, records) -> {
          boolean live = !deleted.contains(chunk.inode());
          if (live) {
            owners.include(chunk.inode());
          }
          records.forEach(record -> add(live ? inFiles : dying, record.stored()));
          progress.accept(1);
        });
    Scans.forEach(
        engine,
        new Group.AllDelayedSlices(),
        (_, slices) -> slices.forEach(slice -> add(delayed, slice)));
    Scans.forEach(
        engine,
        new Group.AllReferences(),
        (key, count) -> {
          if (count <= 0) {
            add(dying, key.slice());
          } else if (trustCounts) {
            add(inFiles, key.slice());
          }
        });
  }

  private void add(BlockSet set, StoredSlice slice) {
    if (slice.id() != 0) {
      Block.ofSlice(slice.id(), slice.sizeBytes(), blockBytes).forEach(set::add);
    }
  }

  Use useOf(Block block) {
    return inFiles.contains(block)
        ? Use.FILE
        : delayed.contains(block)
            ? Use.TRASH_HISTORY
            : dying.contains(block) ? Use.BEING_DELETED : Use.NONE;
  }

  /** The inodes that have chunk lists and are not listed as deleted. */
  IdSet owners() {
    return owners;
  }
}
