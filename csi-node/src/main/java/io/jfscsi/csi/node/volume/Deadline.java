package io.jfscsi.csi.node.volume;

import java.time.Duration;

/** A moment on the clock that never jumps. */
record Deadline(long nanos) {
  static Deadline after(Duration wait) {
    return new Deadline(System.nanoTime() + wait.toNanos());
  }

  static Deadline now() {
    return after(Duration.ZERO);
  }

  static Deadline never() {
    return after(Duration.ofDays(36_500));
  }

  Deadline orSooner(Deadline other) {
    return remainingNanos() < other.remainingNanos() ? this : other;
  }

  long remainingNanos() {
    return nanos - System.nanoTime();
  }

  boolean hasPassed() {
    return remainingNanos() <= 0;
  }
}
