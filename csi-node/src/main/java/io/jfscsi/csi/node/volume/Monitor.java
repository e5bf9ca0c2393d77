package io.jfscsi.csi.node.volume;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * One volume's lock. All that can end a wait, from a message to a pod's status, is announced here.
 */
final class Monitor {
  private long changes;

  synchronized void change(Runnable update) {
    update.run();
    announce();
  }

  synchronized void announce() {
    changes++;
    notifyAll();
  }

  synchronized long changes() {
    return changes;
  }

  /** Returns whether the condition, which is tested under the lock, came to hold in time. */
  synchronized boolean await(BooleanSupplier condition, Deadline deadline)
      throws InterruptedException {
    while (!condition.getAsBoolean()) {
      if (deadline.hasPassed()) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
    }
    return true;
  }
}
