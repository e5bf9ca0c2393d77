package io.jfscsi.mount.fuse;

/**
 * How many requests may be in progress, and how large. A request that waits for the store keeps its
 * slot, and the kernel hands over nothing out of turn. So a small budget makes requests smaller
 * rather than fewer, and one is left for {@code stat}.
 *
 * @param slotsBytes the memory of all slots
 */
public record RequestLimits(long slotsBytes) {
  /** Twice the reads that the kernel sends ahead. */
  private static final int WANTED_THREADS = 2 * Features.MAX_BACKGROUND;

  private static final int MAX_THREADS = 256;

  /** A slot cut down to its request, and a stack. */
  private static final int LOCK_WAITER_BYTES = 192 << 10;

  /** The largest read or write that a new mount should agree to. */
  int maxIoBytes() {
    return Math.clamp(
        Long.highestOneBit(slotsBytes / WANTED_THREADS),
        Request.MIN_DATA_BYTES,
        Request.MAX_DATA_BYTES);
  }

  /** Besides those that wait for locks. */
  int threads(int maxIoBytes) {
    return Math.clamp(slotsBytes / Math.max(maxIoBytes, Request.MIN_DATA_BYTES), 1, MAX_THREADS);
  }

  int lockWaiters() {
    return Math.clamp(slotsBytes / LOCK_WAITER_BYTES, 1, Slots.COUNT - MAX_THREADS);
  }
}
