package io.jfscsi.core.threads;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Waits that an interrupt does not cut short, for work that cannot be left half done. The caller
 * holds the monitor.
 */
public final class Monitors {
  private Monitors() {}

  public static void await(Object monitor, BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      await(monitor, condition, Duration.ofDays(1));
    }
  }

  public static void await(Object monitor, BooleanSupplier condition, Duration longest) {
    long deadline = System.nanoTime() + longest.toNanos();
    boolean interrupted = false;
    while (!condition.getAsBoolean() && deadline - System.nanoTime() > 0) {
      try {
        TimeUnit.NANOSECONDS.timedWait(monitor, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
