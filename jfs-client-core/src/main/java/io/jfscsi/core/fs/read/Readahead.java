package io.jfscsi.core.fs.read;

import org.jspecify.annotations.Nullable;

/**
 * Follows one reader through a file. The window grows with what it has read in a row, so a random
 * reader gets none.
 */
public final class Readahead {
  private static final long FIRST_BYTES = 512 << 10;
  private static final int GROWTH = 8;

  /**
   * The kernel's own readahead sends its requests side by side, so they arrive a little out of
   * order.
   */
  private static final long DISORDER_BYTES = 8 << 20;

  private long next;
  private long inARow;
  private long fetchedTo;

  /** Bytes that the reader jumped over. Late requests make up for them; a stride never does. */
  private long skipped;

  /** A range to fetch. */
  record Range(long from, long to) {}

  synchronized @Nullable Range advance(long offset, long length, long maxWindow, int blockBytes) {
    skipped = offset >= next ? skipped + offset - next : Math.max(0, skipped - length);
    if (Math.max(skipped, next - offset) > Math.min(DISORDER_BYTES, 2 * inARow)) {
      skipped = 0;
      next = offset + length;
      inARow = length;
      fetchedTo = 0;
      return null;
    }
    next = Math.max(next, offset + length);
    inARow += length;
    long from = Math.max(fetchedTo, offset);
    long to = next + Math.min(maxWindow, GROWTH * inARow);
    if (inARow < FIRST_BYTES || to - from < Math.min(blockBytes, maxWindow) / 2 || maxWindow == 0) {
      return null;
    }
    fetchedTo = to;
    return new Range(from, to);
  }

  /** The buffer was full from this offset on. */
  synchronized void stoppedAt(long offset) {
    fetchedTo = Math.min(fetchedTo, offset);
  }
}
