package io.jfscsi.core.control;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A running command: on whose behalf, how far it has come, and whether anybody still waits for it.
 */
final class Job {
  final Caller caller;

  /** The two counts of a progress frame. Their meaning depends on the command. */
  final AtomicLong first = new AtomicLong();

  final AtomicLong second = new AtomicLong();
  final Room room;
  private volatile boolean cancelled;
  private long heldBytes;

  Job(Caller caller, Room room) {
    this.caller = caller;
    this.room = room;
  }

  /** Counts more memory as this command's. */
  synchronized void hold(long bytes) throws FsException {
    if (heldBytes + bytes > room.capacity()) {
      throw new FsException(Errno.E2BIG, "the command needs more memory than the mount can spare");
    }
    if (!room.take(bytes)) {
      throw new FsException(Errno.EAGAIN, "other commands hold the mount's spare memory");
    }
    heldBytes += bytes;
  }

  synchronized void release(long bytes) {
    room.giveBack(bytes);
    heldBytes -= bytes;
  }

  synchronized void holdAtMost(long bytes) {
    release(Math.max(0, heldBytes - bytes));
  }

  void advance(long byFirst, long bySecond) {
    first.addAndGet(byFirst);
    second.addAndGet(bySecond);
    if (cancelled) {
      throw new CancellationException();
    }
  }

  void cancel() {
    cancelled = true;
  }

  byte[] progressFrame() {
    return ByteBuffer.allocate(17)
        .put(Request.PROGRESS)
        .putLong(first.get())
        .putLong(second.get())
        .array();
  }
}
