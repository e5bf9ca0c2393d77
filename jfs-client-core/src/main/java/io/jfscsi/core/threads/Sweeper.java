package io.jfscsi.core.threads;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Repeats a chore for as long as it has work, and has no thread in between. */
public final class Sweeper {
  private final String name;
  private final Duration period;
  private final BooleanSupplier chore;
  private volatile boolean wanted;
  private boolean running;

  /** The chore returns whether it must run again. */
  public Sweeper(String name, Duration period, BooleanSupplier chore) {
    this.name = name;
    this.period = period;
    this.chore = chore;
  }

  /** Has the chore run within a period. Call it after adding work. */
  public void wake() {
    if (!wanted) {
      start();
    }
  }

  private synchronized void start() {
    wanted = true;
    if (!running) {
      running = true;
      Thread.ofPlatform().daemon().name(name).start(this::run);
    }
  }

  private void run() {
    do {
      LockSupport.parkNanos(period.toNanos());
      wanted = false;
    } while (goesOn(chore.getAsBoolean()));
  }

  private synchronized boolean goesOn(boolean workLeft) {
    running = workLeft || wanted;
    return running;
  }
}
