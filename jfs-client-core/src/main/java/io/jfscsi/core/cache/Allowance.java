package io.jfscsi.core.cache;

/** What a disk with room to spare may be given before its free space is looked at again. */
final class Allowance {
  private static final long LASTS_NANOS = 100_000_000;
  // Others may be filling the same disk.
  private static final int SHARE = 16;

  private long bytes;
  private long files;
  private long endNanos = System.nanoTime();

  synchronized void renew(long spareBytes, long spareInodes) {
    bytes = spareBytes / SHARE;
    files = spareInodes / SHARE;
    endNanos = System.nanoTime() + LASTS_NANOS;
  }

  /** Whether it covers one more file of this size. */
  synchronized boolean spend(long fileBytes) {
    bytes -= fileBytes;
    files--;
    return bytes > 0 && files > 0 && endNanos - System.nanoTime() > 0;
  }
}
