package io.jfscsi.core.store;

import io.jfscsi.core.FsException;
import io.jfscsi.core.threads.Workers;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Semaphore;

/** Bounded off-heap memory for a block's compressed or encrypted form. Further callers wait. */
public final class Scratch {
  /** Like the heap, it follows the container's limit. */
  private static final int LIMIT_BYTES =
      (int) Math.min(48 << 20, Runtime.getRuntime().maxMemory() / 8);

  private final Semaphore free = new Semaphore(LIMIT_BYTES, true);

  public interface Use {
    int apply(MemorySegment memory) throws FsException;
  }

  public int with(long sizeBytes, Use use) throws FsException {
    int share = (int) Math.min(sizeBytes, LIMIT_BYTES);
    try {
      free.acquire(share);
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    }
    try (Buffer buffer = Buffer.take(sizeBytes)) {
      return use.apply(buffer.memory());
    } finally {
      free.release(share);
    }
  }
}
