package io.jfscsi.core.control;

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
  private volatile boolean cancelled;

  Job(Caller caller) {
    this.caller = caller;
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
