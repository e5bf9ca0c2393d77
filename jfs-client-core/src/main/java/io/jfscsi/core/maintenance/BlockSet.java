package io.jfscsi.core.maintenance;

import io.jfscsi.core.cache.Block;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Blocks, as 64-bit fingerprints. It never denies a member. Among a hundred million, it mistakes
 * another block for a member once in 10^11 tries.
 */
final class BlockSet {
  private long[] prints = new long[1024];
  private int count;
  private boolean sorted;

  void add(Block block) {
    if (count == prints.length) {
      prints = Arrays.copyOf(prints, count + count / 2);
    }
    prints[count++] = fingerprint(block);
    sorted = false;
  }

  /** The first call after an addition sorts, so all additions should come first. */
  boolean contains(Block block) {
    return contains(fingerprint(block));
  }

  boolean containsAll(BlockSet other) {
    return Arrays.stream(other.prints, 0, other.count).allMatch(this::contains);
  }

  private boolean contains(long print) {
    if (!sorted) {
      Arrays.sort(prints, 0, count);
      sorted = true;
    }
    return Arrays.binarySearch(prints, 0, count, print) >= 0;
  }

  private static long fingerprint(Block block) {
    long place = (long) block.index() << Integer.SIZE | block.sizeBytes();
    return block.sliceId() + new SplittableRandom(place).nextLong();
  }
}
