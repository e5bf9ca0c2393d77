package io.jfscsi.core.store;

import io.jfscsi.core.FsException;
import io.jfscsi.core.threads.Workers;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Keeps the average rate of one direction under a limit, by making requests wait their turn. */
final class Bandwidth {
  private static final long BURST_NANOS = 250_000_000;

  private final LongSupplier clock;
  private final long megabits;
  private long paidUntil;

  /** A limit of 0 is none. */
  Bandwidth(long megabits, LongSupplier clock) {
    this.megabits = megabits;
    this.clock = clock;
    paidUntil = clock.getAsLong() - BURST_NANOS;
  }

  /** Gives back what was booked for an object that turned out smaller. */
  void refund(long bytes) {
    if (megabits > 0) {
      reserve(-bytes);
    }
  }

  void spend(long bytes) throws FsException {
    if (megabits > 0) {
      try {
        TimeUnit.NANOSECONDS.sleep(reserve(bytes));
      } catch (InterruptedException e) {
        throw Workers.interrupted();
      }
    }
  }

  /** Books the bytes and returns how long they must wait. */
  synchronized long reserve(long bytes) {
    long now = clock.getAsLong();
    paidUntil = now + Math.max(paidUntil - now, -BURST_NANOS) + bytes * 8000 / megabits;
    return Math.max(0, paidUntil - now);
  }
}
