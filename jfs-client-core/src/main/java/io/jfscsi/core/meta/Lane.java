package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.meta.record.Node;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * A journal entry for one mutation, in memory that outlives the process. A commit's sequence number
 * and intended result go here before it is sent. If the process dies, its successor repeats the
 * same call on the same lane, and gets that result back if the engine had applied the commit.
 *
 * <p>The owner calls {@link #clear} once the work is done with, before the lane's next use. One use
 * covers one mutating call; further calls go without a lane.
 *
 * @param memory {@link #BYTES} bytes, aligned to 8 and at first zero
 */
public record Lane(int id, MemorySegment memory) {
  public static final int BYTES = 128;

  /** Ids run from 0 up to this. Higher ones serve calls that bring no lane. */
  public static final int LIMIT = 4096;

  private static final int SEQUENCE = 0;
  private static final int INODE = 8;
  private static final int COUNT = 16;
  private static final int ATTR_LENGTH = 24;
  private static final int ATTR = 25;

  public void clear() {
    memory.set(ValueLayout.JAVA_LONG, SEQUENCE, 0);
    VarHandle.storeStoreFence();
  }

  long sequence() {
    return memory.get(ValueLayout.JAVA_LONG, SEQUENCE);
  }

  void intend(long sequence, Effect effect) {
    // The sequence goes last, so that a kill in between leaves no intent rather than half of one.
    clear();
    byte[] attr = Codecs.encode(effect.node().attr());
    memory.set(ValueLayout.JAVA_LONG, INODE, effect.node().inode());
    memory.set(ValueLayout.JAVA_LONG, COUNT, effect.count());
    memory.set(ValueLayout.JAVA_BYTE, ATTR_LENGTH, (byte) attr.length);
    MemorySegment.copy(attr, 0, memory, ValueLayout.JAVA_BYTE, ATTR, attr.length);
    VarHandle.storeStoreFence();
    memory.set(ValueLayout.JAVA_LONG, SEQUENCE, sequence);
    VarHandle.storeStoreFence();
  }

  Effect intended() {
    byte[] attr =
        memory
            .asSlice(ATTR, memory.get(ValueLayout.JAVA_BYTE, ATTR_LENGTH))
            .toArray(ValueLayout.JAVA_BYTE);
    var node = new Node(memory.get(ValueLayout.JAVA_LONG, INODE), Codecs.attr(attr));
    return new Effect(node, memory.get(ValueLayout.JAVA_LONG, COUNT));
  }
}
