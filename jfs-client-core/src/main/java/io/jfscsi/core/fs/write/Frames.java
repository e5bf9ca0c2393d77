package io.jfscsi.core.fs.write;

import io.jfscsi.core.cache.Block;
import io.jfscsi.core.fs.state.SharedState;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;

/**
 * The buffer's memory: one frame of address space for each unsent block, of which only the part in
 * use takes pages. Free frames keep their pages, since faulting them in again costs more than the
 * copy, until the budget or a quiet spell takes them back.
 */
final class Frames {
  static final int COUNT = 2048;

  private static final int STEP_BYTES = 16 << 10;
  private static final int SMALL_BYTES = 256 << 10;

  private final MemorySegment memory;
  private final long budgetBytes;
  private final int[] resident = new int[COUNT];
  private final BitSet taken = new BitSet();
  private final Deque<Integer> warmSmall = new ArrayDeque<>();
  private final Deque<Integer> warmLarge = new ArrayDeque<>();
  private long warmBytes;
  private volatile long usedBytes;

  Frames(MemorySegment memory, long budgetBytes) {
    this.memory = memory;
    this.budgetBytes = budgetBytes;
  }

  MemorySegment slice(int frame, int offset, int length) {
    return memory.asSlice((long) frame * Block.MAX_BYTES + offset, length);
  }

  long usedBytes() {
    return usedBytes;
  }

  /** {@code large} says that the block will probably be filled. */
  synchronized int take(boolean large) {
    Integer warm = (large ? warmLarge : warmSmall).pollFirst();
    if (warm == null && taken.nextClearBit(0) == COUNT) {
      warm = (large ? warmSmall : warmLarge).removeFirst();
    }
    int frame = warm != null ? warm : taken.nextClearBit(0);
    taken.set(frame);
    warmBytes -= resident[frame];
    usedBytes = usedBytes + resident[frame];
    return frame;
  }

  /** Takes over a frame that a predecessor filled. */
  synchronized void adopt(int frame, int sizeBytes) {
    taken.set(frame);
    resident[frame] = Math.ceilDiv(sizeBytes, STEP_BYTES) * STEP_BYTES;
    usedBytes = usedBytes + resident[frame];
  }

  /** Gives back the pages that a predecessor left outside the adopted frames. */
  synchronized void discardOthers() {
    long from = 0;
    for (int frame : taken.stream().toArray()) {
      SharedState.discard(memory.asSlice(from, (long) frame * Block.MAX_BYTES - from));
      from = (long) frame * Block.MAX_BYTES + resident[frame];
    }
    SharedState.discard(memory.asSlice(from));
  }

  /** Makes room in a frame of the caller's for this many bytes. */
  void grow(int frame, int sizeBytes) {
    int old = resident[frame];
    if (sizeBytes > old) {
      int grown = Math.ceilDiv(sizeBytes, STEP_BYTES) * STEP_BYTES;
      synchronized (this) {
        resident[frame] = grown;
        usedBytes = usedBytes + grown - old;
        trimTo(budgetBytes - usedBytes);
      }
      SharedState.touch(slice(frame, old, grown - old));
    }
  }

  synchronized void give(int frame) {
    usedBytes = usedBytes - resident[frame];
    warmBytes += resident[frame];
    (resident[frame] > SMALL_BYTES ? warmLarge : warmSmall).addFirst(frame);
  }

  /** Gives back the pages of free frames until they hold no more than this. */
  synchronized void trimTo(long bytes) {
    while (warmBytes > Math.max(0, bytes)) {
      int frame = (warmLarge.isEmpty() ? warmSmall : warmLarge).removeLast();
      SharedState.discard(slice(frame, 0, resident[frame]));
      warmBytes -= resident[frame];
      resident[frame] = 0;
      taken.clear(frame);
    }
  }
}
