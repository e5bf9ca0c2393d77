package io.jfscsi.core.fs.state;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.BitSet;

/**
 * Rows of numbers in shared memory. A process that is killed leaves each row whole or absent,
 * because a row counts only once its first field, which must be positive, is there.
 */
public final class Table {
  private static final long FREED = -1;

  private final MemorySegment memory;
  private final int rows;
  private final int fields;
  private final BitSet used = new BitSet();
  private volatile int count;

  /** Finds the rows that a predecessor left. */
  public Table(MemorySegment memory, int rows, int fields) {
    this.memory = memory.asSlice(0, bytes(rows, fields));
    this.rows = rows;
    this.fields = fields;
    // Rows are taken lowest first, so the first that was never used ends the search.
    for (int row = 0; row < rows && get(row, 0) != 0; row++) {
      used.set(row, get(row, 0) != FREED);
    }
    count = used.cardinality();
  }

  public static long bytes(int rows, int fields) {
    return 8L * rows * fields;
  }

  public synchronized int[] rows() {
    return used.stream().toArray();
  }

  public int free() {
    return rows - count;
  }

  /** Adds a row whose further fields are 0, and returns it; or -1 if the table is full. */
  public synchronized int add(long... values) {
    int row = used.nextClearBit(0);
    if (row == rows) {
      return -1;
    }
    used.set(row);
    count = count + 1;
    for (int field = 1; field < fields; field++) {
      memory.setAtIndex(
          JAVA_LONG, (long) row * fields + field, field < values.length ? values[field] : 0);
    }
    set(row, 0, values[0]);
    return row;
  }

  public synchronized void remove(int row) {
    set(row, 0, FREED);
    used.clear(row);
    count = count - 1;
  }

  public long get(int row, int field) {
    return memory.getAtIndex(JAVA_LONG, (long) row * fields + field);
  }

  /** Stores after all earlier stores, and before all later ones. */
  public void set(int row, int field, long value) {
    VarHandle.storeStoreFence();
    memory.setAtIndex(JAVA_LONG, (long) row * fields + field, value);
    VarHandle.storeStoreFence();
  }

  /** A row's memory from a field on. */
  public MemorySegment tail(int row, int field) {
    return memory.asSlice(8L * ((long) row * fields + field), 8L * (fields - field));
  }
}
