package io.jfscsi.core.fs.write;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Map;

/**
 * How much of one request's append is in the buffer. A write at an offset can be repeated after a
 * crash, but an append must go on where it stopped, though its batch may be committed by then.
 */
public final class AppendProgress {
  static final int BYTES = 32;

  private static final int REQUEST = 0;
  private static final int BUFFERED = 1;

  /** While bytes are being added: the batch's serial, and its end less the bytes of the request. */
  private static final int BATCH = 2;

  private static final int BASE = 3;

  private final MemorySegment memory;

  AppendProgress(MemorySegment memory) {
    this.memory = memory;
  }

  /** For an append that nobody repeats. */
  public static AppendProgress unshared() {
    return new AppendProgress(MemorySegment.ofArray(new long[BYTES / Long.BYTES]));
  }

  /** Starts from zero, unless a predecessor worked on this very request. */
  AppendProgress of(long request) {
    if (get(REQUEST) != request) {
      set(BUFFERED, 0);
      set(REQUEST, request);
    }
    return this;
  }

  long bufferedBytes() {
    return get(BUFFERED);
  }

  /** Until {@link #leave}, the batch must not be committed, and all that it gains counts. */
  void enter(Batch batch) {
    set(BASE, batch.end() - get(BUFFERED));
    set(BATCH, batch.serial());
  }

  void leave(Batch batch) {
    set(BUFFERED, batch.end() - get(BASE));
    set(BATCH, 0);
  }

  /** Leaves the batch in which a predecessor was killed. */
  void recover(Map<Long, Batch> batchesBySerial) {
    if (batchesBySerial.get(get(BATCH)) instanceof Batch batch) {
      leave(batch);
    }
  }

  private long get(int field) {
    return memory.getAtIndex(ValueLayout.JAVA_LONG, field);
  }

  private void set(int field, long value) {
    VarHandle.storeStoreFence();
    memory.setAtIndex(ValueLayout.JAVA_LONG, field, value);
    VarHandle.storeStoreFence();
  }
}
