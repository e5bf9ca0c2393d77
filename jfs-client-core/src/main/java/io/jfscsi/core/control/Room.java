package io.jfscsi.core.control;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The part of the heap that commands may hold. Root has one, and all other users share another.
 * Requests, walks and unread replies all count.
 */
final class Room {
  /** For the pages that a running command reads. */
  private static final int WORKING_BYTES = 3 << 19;

  private final long capacity;
  private final Semaphore turns;
  private final AtomicLong used = new AtomicLong();

  Room(long heapBytes) {
    long all = Math.min(heapBytes / 5, 128 << 20);
    int running = Math.clamp(all / 2 / WORKING_BYTES, 1, 16);
    turns = new Semaphore(running, true);
    capacity = all - (long) running * WORKING_BYTES;
  }

  /** The most that one command can hold. */
  long capacity() {
    return capacity;
  }

  boolean takeTurn(Duration patience) throws InterruptedException {
    return turns.tryAcquire(patience.toNanos(), TimeUnit.NANOSECONDS);
  }

  void endTurn() {
    turns.release();
  }

  boolean take(long bytes) {
    return used.getAndUpdate(before -> before + bytes <= capacity ? before + bytes : before) + bytes
        <= capacity;
  }

  void giveBack(long bytes) {
    used.addAndGet(-bytes);
  }
}
