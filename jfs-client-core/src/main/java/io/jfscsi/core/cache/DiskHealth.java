package io.jfscsi.core.cache;

import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells when to leave a disk alone: while a call to it hangs, and for a while after several have
 * failed.
 */
final class DiskHealth {
  private static final Logger LOG = LoggerFactory.getLogger(DiskHealth.class);
  private static final long STALL_MILLIS = 3000;
  private static final long REST_MILLIS = 30_000;
  private static final int FAILURES_TO_REST = 3;

  private final Path root;
  private final InstantSource clock;
  // One call at a time is timed, which is enough to notice a disk that hangs.
  private final AtomicLong timedSince = new AtomicLong();
  private final AtomicInteger failures = new AtomicInteger();
  private volatile long restUntil;

  interface Call {
    void run() throws IOException;
  }

  DiskHealth(Path root, InstantSource clock) {
    this.root = root;
    this.clock = clock;
  }

  boolean isUsable() {
    long now = clock.millis();
    long since = timedSince.get();
    return now >= restUntil && (since == 0 || now - since < STALL_MILLIS);
  }

  /** Returns whether the call succeeded. */
  boolean attempt(Object subject, Call call) {
    boolean timed = timedSince.get() == 0 && timedSince.compareAndSet(0, clock.millis());
    try {
      call.run();
      if (failures.get() != 0) {
        failures.set(0);
      }
      return true;
    } catch (NoSuchFileException | ClosedByInterruptException e) {
      return false;
    } catch (IOException e) {
      failed(subject, e);
      return false;
    } finally {
      if (timed) {
        timedSince.set(0);
      }
    }
  }

  void failed(Object subject, IOException e) {
    LOG.warn("Cache {}: {}: {}", root, subject, e.toString());
    if (failures.incrementAndGet() >= FAILURES_TO_REST) {
      restUntil = clock.millis() + REST_MILLIS;
    }
  }
}
