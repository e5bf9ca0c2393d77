package io.jfscsi.core.fs.write;

import io.jfscsi.core.fs.state.Table;
import io.jfscsi.core.meta.Lane;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.TreeMap;

/**
 * What the write buffer holds, kept so that a successor can finish it. Extents and blocks count
 * only while their batch does.
 */
final class Journal {
  /** One lane for each, in the upper half of the lanes. */
  static final int BATCHES = Lane.LIMIT / 2;

  private static final int EXTENTS = 1 << 16;
  private static final int LANE_FIELD = 5;

  /** Serial, inode, tier, time of the last write in nanoseconds, expected offset, lane. */
  final Table batches;

  /**
   * Serial of the batch, order in it, slice id, offset in the file, offset in the slice, length.
   */
  final Table extents;

  /** Blocks that are not uploaded yet: serial of the batch, slice id, index, frame. */
  final Table blocks;

  /** One entry for each of the lower half of the lanes, which requests use. */
  private final MemorySegment appends;

  Journal(MemorySegment memory) {
    appends = memory.asSlice(6 << 20, (long) (Lane.LIMIT - BATCHES) * AppendProgress.BYTES);
    batches = new Table(memory, BATCHES, LANE_FIELD + Lane.BYTES / 8);
    blocks = new Table(memory.asSlice(1 << 20), Frames.COUNT, 4);
    extents = new Table(memory.asSlice(2 << 20), EXTENTS, 6);
  }

  Lane lane(int batchRow) {
    return new Lane(Lane.LIMIT - BATCHES + batchRow, batches.tail(batchRow, LANE_FIELD));
  }

  AppendProgress append(int lane) {
    return new AppendProgress(
        appends.asSlice((long) lane * AppendProgress.BYTES, AppendProgress.BYTES));
  }

  /** A predecessor's batches, oldest first. */
  Collection<Batch> recover(Frames frames, int blockBytes) {
    var found = new TreeMap<Long, Batch>();
    for (int row : batches.rows()) {
      found.put(batches.get(row, 0), new Batch(this, row, blockBytes));
    }
    for (int row :
        Arrays.stream(extents.rows())
            .boxed()
            .sorted(Comparator.comparingLong(row -> extents.get(row, 1)))
            .toList()) {
      Batch batch = found.get(extents.get(row, 0));
      if (batch == null) {
        extents.remove(row);
      } else {
        batch.recoverExtent(row);
      }
    }
    for (int row : blocks.rows()) {
      Batch batch = found.get(blocks.get(row, 0));
      if (batch == null || !batch.recoverBlock(row, frames)) {
        blocks.remove(row);
      }
    }
    for (int lane = 0; !found.isEmpty() && lane < Lane.LIMIT - BATCHES; lane++) {
      append(lane).recover(found);
    }
    return found.values();
  }
}
