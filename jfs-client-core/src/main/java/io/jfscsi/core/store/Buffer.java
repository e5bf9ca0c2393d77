package io.jfscsi.core.store;

import io.jfscsi.core.threads.Sweeper;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Pooled off-heap memory with a count of holders. Fresh memory costs a page fault for every 4 KiB,
 * so freed memory waits a few seconds for its next use. Whoever takes buffers bounds how many.
 */
public final class Buffer implements AutoCloseable {
  private static final long MAX_IDLE_BYTES =
      Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 6);
  private static final Duration IDLE = Duration.ofSeconds(3);
  private static final Map<Long, Deque<Spare>> SPARES = new HashMap<>();
  private static final Sweeper SWEEPER = new Sweeper("buffer-sweeper", IDLE, Buffer::freeIdle);
  private static long spareBytes;

  private record Spare(Arena arena, MemorySegment whole, long sinceNanos) {}

  private final Arena arena;
  private final MemorySegment whole;
  private final MemorySegment memory;
  private final AtomicInteger holders = new AtomicInteger(1);

  private Buffer(Arena arena, MemorySegment whole, long sizeBytes) {
    this.arena = arena;
    this.whole = whole;
    memory = whole.asSlice(0, sizeBytes);
  }

  /** The content is whatever the last holder left. */
  public static Buffer take(long sizeBytes) {
    long capacity = capacityFor(sizeBytes);
    Spare spare = takeSpare(capacity);
    if (spare != null) {
      return new Buffer(spare.arena, spare.whole, sizeBytes);
    }
    Arena arena = Arena.ofShared();
    return new Buffer(arena, arena.allocate(capacity), sizeBytes);
  }

  public static Buffer copyOf(MemorySegment data) {
    Buffer copy = take(data.byteSize());
    copy.memory.copyFrom(data);
    return copy;
  }

  /** The memory that a buffer of this size occupies: one of four steps between powers of two. */
  public static long capacityFor(long sizeBytes) {
    long step = Math.max(4096, Long.highestOneBit(sizeBytes) / 4);
    return Math.max(1, Math.ceilDiv(sizeBytes, step)) * step;
  }

  public MemorySegment memory() {
    return memory;
  }

  /** Adds a holder, unless the last one has let go. */
  public boolean retain() {
    return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  /** Copies from an offset, unless the last holder has let go. */
  public boolean copyTo(int offset, MemorySegment into) {
    if (!retain()) {
      return false;
    }
    try {
      MemorySegment.copy(memory, offset, into, 0, into.byteSize());
      return true;
    } finally {
      close();
    }
  }

  @Override
  public void close() {
    if (holders.decrementAndGet() == 0) {
      if (keep(new Spare(arena, whole, System.nanoTime()))) {
        SWEEPER.wake();
      } else {
        arena.close();
      }
    }
  }

  private static synchronized @Nullable Spare takeSpare(long capacity) {
    Deque<Spare> spares = SPARES.get(capacity);
    Spare spare = spares == null ? null : spares.pollFirst();
    if (spare != null) {
      spareBytes -= capacity;
    }
    return spare;
  }

  private static synchronized boolean keep(Spare spare) {
    long capacity = spare.whole.byteSize();
    if (spareBytes + capacity > MAX_IDLE_BYTES) {
      return false;
    }
    spareBytes += capacity;
    SPARES.computeIfAbsent(capacity, _ -> new ArrayDeque<>()).addFirst(spare);
    return true;
  }

  private static boolean freeIdle() {
    List<Spare> idle = new ArrayList<>();
    boolean more;
    synchronized (Buffer.class) {
      for (Deque<Spare> spares : SPARES.values()) {
        while (!spares.isEmpty()
            && System.nanoTime() - spares.getLast().sinceNanos > IDLE.toNanos()) {
          spareBytes -= spares.getLast().whole.byteSize();
          idle.add(spares.removeLast());
        }
      }
      more = spareBytes > 0;
    }
    idle.forEach(spare -> spare.arena.close());
    return more;
  }
}
