package io.jfscsi.core.block;

import io.jfscsi.core.cache.Block;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/**
 * Decides when a block that is read in parts is worth fetching whole: once its parts have cost half
 * as much again as the whole would. A reader that seldom returns to a block, or passes through it
 * once in large steps, therefore fetches only what it reads.
 */
final class PartialReads {
  // What a store could have sent in the time that it takes to begin an answer.
  private static final int REQUEST_COST_BYTES = 256 << 10;
  private static final int REMEMBERED = 4096;
  private final SequencedMap<Block, Long> costs = new LinkedHashMap<>();

  /** Records a read, and returns whether the block should now be fetched. */
  synchronized boolean add(Block block, long lengthBytes) {
    long cost = costs.merge(block, lengthBytes + REQUEST_COST_BYTES, Long::sum);
    if (cost >= block.sizeBytes() * 3L / 2) {
      costs.remove(block);
      return true;
    }
    if (costs.size() > REMEMBERED) {
      costs.pollFirstEntry();
    }
    return false;
  }
}
